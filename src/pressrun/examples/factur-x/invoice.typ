// The page of a Factur-X invoice. factur-x.xml.jinja makes its XML from the same record, with the same
// sums: each line is rounded to cents, and then each rate's VAT. data.json is a sample, for previews.
#import "pressrun.typ": date, exact, money
#let invoice = json("data.json")
#let (seller, buyer) = (invoice.seller, invoice.buyer)

#let cents(amount) = calc.round(amount, digits: 2)
#let euros(amount) = money(amount, "EUR", "en_IE", rounded: false)
#let day(iso) = date(iso, "en_IE", format: "long")

#let lines = invoice.items.map(item => {
  let (quantity, price, rate) = (item.quantity, item.unit_price, item.vat_percent).map(exact)
  assert(rate > 0, message: "a VAT rate of 0 needs its own category and reason in the XML")
  assert(price >= 0, message: "EN 16931 allows no negative price: make the quantity negative")
  (name: item.description, quantity: quantity, price: price, rate: rate, amount: cents(quantity * price))
})
#assert(lines.len() > 0, message: "an invoice needs at least one item")
#let taxes = lines.map(line => line.rate).sorted().dedup().map(rate => {
  let net = lines.filter(line => line.rate == rate).map(line => line.amount).sum()
  (rate: rate, net: net, vat: cents(net * rate / 100))
})
#let net = taxes.map(tax => tax.net).sum()
#let vat = taxes.map(tax => tax.vat).sum()

#let blue = rgb("#23406e")
#let party(role, who) = [
  #text(size: 9pt, fill: blue, role) \
  *#who.name* \
  #who.street \
  #who.postcode #who.city, #who.country \
  VAT ID #who.vat_id
]

#set document(title: "Invoice " + str(invoice.number), author: seller.name)
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en")
#set page(paper: "a4", margin: 22mm, footer: text(size: 8.5pt)[
  This invoice carries its data as Factur-X (EN 16931).
  #h(1fr) #invoice.number · Page #context counter(page).display("1 of 1", both: true)
])
#show heading: set text(size: 22pt, fill: blue)
// Typst breaks no word by itself, so a long key or URL gets a place to break after every few characters.
#show regex("[!-~]{24,}"): word => word.text.clusters().chunks(4).map(array.join).join(box())

= Invoice #invoice.number
#v(8mm)
#grid(
  columns: (1fr, 1fr),
  row-gutter: 9mm,
  party("From", seller), party("To", buyer),
  [Issued #day(invoice.issued) \ Delivered #day(invoice.delivered)],
  [Your reference: #invoice.buyer_reference],
)
#v(6mm)

#table(
  columns: (1fr, auto, auto, auto, auto),
  align: (left, right, right, right, right),
  inset: (x: 3mm, y: 2.2mm),
  stroke: (_, row) => (bottom: if row == 0 { 1pt + blue } else { 0.4pt + luma(80%) }),
  table.header([*Description*], [*Quantity*], [*Unit price*], [*VAT*], [*Amount*]),
  ..lines.map(line => (
    [#line.name], str(line.quantity), euros(line.price), [#line.rate%], euros(line.amount),
  )).flatten(),
)

#block(breakable: false, width: 100%)[
  #align(right, grid(
    columns: 2,
    align: (left, right),
    inset: (x: 3mm, y: 1.8mm),
    [Net total], euros(net),
    ..taxes.map(tax => ([VAT at #tax.rate% on #euros(tax.net)], euros(tax.vat))).flatten(),
    grid.hline(stroke: 1pt + blue),
    [*Total due*], strong(euros(net + vat)),
  ))
  #v(6mm)
  Please pay by #day(invoice.due), by SEPA transfer to #seller.iban, quoting #invoice.number.
]
