"""A hand-written loop that mails each record's PDF over one connection, and records nothing."""

import json
import os
import smtplib
import ssl
from email.message import EmailMessage
from pathlib import Path

login, _, address = os.environ["PRESSRUN_SMTP_URL"].removeprefix("smtp://").rpartition("@")
host, port = address.split(":")

with smtplib.SMTP(host, int(port), "localhost") as server, open("../records.jsonl") as records:
    server.starttls(context=ssl.create_default_context())
    server.login(*login.split(":"))
    for record in map(json.loads, records):
        name = f"{record['number']}.pdf"
        message = EmailMessage()
        message["From"], message["To"] = "Billing <billing@example.com>", record["email"]
        message["Subject"] = f"Invoice {record['number']}"
        message.set_content(f"Dear {record['name']},\n\nYour invoice is attached.\n")
        message.add_attachment(Path("out", name).read_bytes(), "application", "pdf", filename=name)
        server.send_message(message)
