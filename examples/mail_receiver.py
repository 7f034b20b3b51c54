"""A webhook receiver that sends one e-mail for each delivered document, however often it hears of it.

    export PRESSRUN_WEBHOOK_SECRET=whsec_...
    python mail_receiver.py --port 8000 --smtp-host localhost --sender billing@example.com
    pressrun run ... --event-field email --webhook http://127.0.0.1:8000/

The mail goes out before it is noted, so a crash between the two repeats it. The repeat has the same
Message-ID, by which many mail systems drop it. A mail service with idempotency keys closes that gap.
"""

import argparse
import os
import smtplib
import sqlite3
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

MAX_EVENT_BYTES = 2**20


class Receiver(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self):
        body = self.rfile.read(min(int(self.headers.get("content-length", 0)), MAX_EVENT_BYTES))
        try:
            event = signatures.verify(body, dict(self.headers))
            if event["status"] == "committed":
                mail_once(event)
            status = 204
        except WebhookVerificationError:
            status = 401
        except (KeyError, ValueError, smtplib.SMTPRecipientsRefused):
            status = 422  # The fault is this event's, so the sender sets it aside.
        except OSError:
            status = 503  # The sender tries again.
        self.send_response(status)
        self.end_headers()


def mail_once(event):
    """The server takes one request at a time, so nothing comes between the check and the note."""
    delivery_id = event["delivery_id"]
    if sent.execute("SELECT 1 FROM sent WHERE delivery_id = ?", (delivery_id,)).fetchone():
        return
    mail = EmailMessage()
    mail["From"] = options.sender
    mail["To"] = event["metadata"]["email"]
    mail["Subject"] = "A corrected document is ready" if event["replaces"] else "Your document is ready"
    mail["Message-ID"] = f"<{delivery_id[:40]}@{options.sender.rpartition('@')[2]}>"
    mail.set_content(f"{event['receipt']['target']['key']} is ready for you.")
    with smtplib.SMTP(options.smtp_host, options.smtp_port, local_hostname="localhost", timeout=10) as server:
        server.send_message(mail)
    with sent:
        sent.execute("INSERT INTO sent VALUES (?)", (delivery_id,))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--smtp-host", default="localhost")
    parser.add_argument("--smtp-port", type=int, default=25)
    parser.add_argument("--sender", required=True)
    options = parser.parse_args()
    signatures = Webhook(os.environ["PRESSRUN_WEBHOOK_SECRET"])
    sent = sqlite3.connect("sent.sqlite3")
    sent.execute("CREATE TABLE IF NOT EXISTS sent (delivery_id TEXT PRIMARY KEY)")
    HTTPServer(("127.0.0.1", options.port), Receiver).serve_forever()
