#import "pressrun.typ": date, exact, money, number

// pressrun puts each record in the place of data.json. The file of that name beside this one is a
// sample, so that any Typst editor can preview the template.
#let invoice = json("data.json")

#let locale = "en_GB"
#let seller = (
  name: "Example Paper & Print Ltd",
  address: "14 Sample Wharf, Bristol BS1 0XX",
  contact: "accounts@paper.example",
  vat-number: "GB 000 0000 00",
  iban: "GB00 EXAM 0000 0000 0000 00",
)

#let ink = rgb("#17454f")
#let muted = rgb("#5b6a6e")
#let tint = rgb("#eef4f4")

// Amounts are exact decimals, and each line is rounded before the lines are added up.
#let pence(amount) = calc.round(amount, digits: 2)
#let pounds(amount) = money(amount, "GBP", locale, rounded: false)
#let long-date(day) = date(day, locale, format: "long")
#let caption(words) = text(size: 8pt, tracking: 0.08em, weight: "bold", fill: muted, upper(words))

#let amounts = invoice.items.map(item => pence(exact(item.quantity) * exact(item.unit_price)))
#let net = amounts.sum(default: decimal(0))
#let vat = pence(net * exact(invoice.vat_percent) / 100)

#set document(title: "Invoice " + str(invoice.number), author: seller.name)
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", region: "GB", fill: rgb("#1c2426"))
#set page(
  paper: "a4",
  margin: (x: 22mm, top: 22mm, bottom: 26mm),
  footer: text(size: 8.5pt, fill: muted)[
    #seller.name · VAT #seller.vat-number
    #h(1fr)
    Invoice #invoice.number · Page #context counter(page).display("1 of 1", both: true)
  ],
)
// Typst breaks no word by itself, so a long key or URL gets a place to break after every few characters.
#show regex("[!-~]{24,}"): word => word.text.clusters().chunks(4).map(array.join).join(box())

#grid(
  columns: (auto, 1fr, auto),
  column-gutter: 4mm,
  align: horizon,
  image("logo.svg", width: 14mm, alt: "Company logo"),
  [
    #text(size: 14pt, weight: "bold", fill: ink, seller.name) \
    #text(size: 9.5pt, fill: muted, seller.address)
  ],
  text(size: 28pt, fill: ink)[Invoice],
)

#v(12mm)

#grid(
  columns: (1fr, 64mm),
  column-gutter: 12mm,
  [
    #caption[Billed to] \
    #text(size: 12pt, weight: "bold", invoice.customer.name) \
    #invoice.customer.address.join(linebreak())
  ],
  grid(
    columns: (auto, 1fr),
    column-gutter: 8mm,
    row-gutter: 3mm,
    align: (left + bottom, right + bottom),
    caption[Invoice no.], strong[#invoice.number],
    caption[Issued], long-date(invoice.issued),
    caption[Due], long-date(invoice.due),
    caption[Your order], [#invoice.order],
  ),
)

#v(10mm)

#table(
  columns: (1fr, 22mm, 28mm, 30mm),
  align: (left, right, right, right),
  inset: (x: 3mm, y: 2.5mm),
  fill: (_, row) => if row == 0 { ink },
  stroke: (x: none, top: none, bottom: 0.5pt + rgb("#d5dfe0")),
  table.header(
    ..("Description", "Quantity", "Unit price", "Amount").map(title => text(fill: white, weight: "bold", title)),
  ),
  ..invoice.items.zip(amounts).map(((item, amount)) => (
    item.description, number(item.quantity, locale), pounds(item.unit_price), pounds(amount),
  )).flatten(),
)

#block(breakable: false, above: 6mm, grid(
  columns: (1fr, 72mm),
  column-gutter: 12mm,
  pad(top: 2.5mm, left: 3mm)[
    #caption[How to pay] \
    Bank transfer, quoting *#invoice.number* \
    IBAN #seller.iban \
    #text(fill: muted)[Questions: #seller.contact]
  ],
  grid(
    columns: (1fr, auto),
    align: (left + horizon, right + horizon),
    inset: (x: 3mm, y: 2.5mm),
    fill: (_, row) => if row == 2 { tint },
    [Subtotal], pounds(net),
    [VAT at #invoice.vat_percent%], pounds(vat),
    ..("Total due", pounds(net + vat)).map(words => text(size: 13pt, weight: "bold", fill: ink, words)),
  ),
))
