// An invoice with no library and little styling. Its records bring their sums.
#let invoice = json("data.json")
#set text(font: "Libertinus Serif", size: 10pt)
#set page(paper: "a4", margin: 20mm, footer: [Page #context counter(page).display("1 of 1", both: true)])

#image("logo.svg", width: 17mm, alt: "Logo")
#place(top + right, text(18pt, weight: "bold")[Invoice #invoice.number])

Example Paper & Print Ltd \
#invoice.customer.name \
#invoice.customer.address.join(linebreak()) \
Issued #invoice.issued, due #invoice.due, order #invoice.order

#table(
  columns: (1fr, 75pt, 75pt, 75pt),
  align: (left, right, right, right),
  stroke: (x: none, top: none),
  table.header[*Description*][*Quantity*][*Unit price*][*Amount*],
  ..for item in invoice.items {
    (item.description, str(item.quantity), "£" + item.unit_price, "£" + item.amount)
  },
  ..for label in ("Subtotal", "VAT", "Total") { (label, "", "", "£" + invoice.at(lower(label))) },
)
