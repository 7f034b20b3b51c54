#import "pressrun.typ": date, exact, money, number

// With group_by, a record is the first row's fields, and all the account's rows under `items`.
// pressrun puts each record in the place of data.json, which is a sample for editors.
#let statement = json("data.json")

#let locale = "en_GB"
#let bank = (
  name: "Example Mutual Bank",
  address: "1 Specimen Square, London EC1 0XX",
  contact: "help@bank.example",
  sort-code: "00-00-00",
)

#let ink = rgb("#1f3358")
#let muted = rgb("#5d6678")
#let tint = rgb("#eef1f7")

#let pounds(amount) = money(amount, "GBP", locale)
#let plain(amount) = number(amount, locale, decimals: 2)
#let long-date(day) = date(day, locale, format: "long")
#let caption(words) = text(size: 8pt, tracking: 0.08em, weight: "bold", fill: muted, upper(words))

#let amounts = statement.items.map(row => exact(row.amount))
#let paid-in = amounts.filter(amount => amount > 0).sum(default: 0)
#let paid-out = -amounts.filter(amount => amount < 0).sum(default: 0)
#let opening = exact(statement.opening_balance)
#let period = [#long-date(statement.period_start) to #long-date(statement.period_end)]

// Each row notes where the account stands. The table's header and footer repeat on every page, and read the
// note of the last row before them.
#let standing = state("standing", (rows: 0, balance: opening))
#let balance-row(title) = (
  table.cell(colspan: 5, fill: tint, context strong(title(standing.get().rows))),
  table.cell(fill: tint, context strong(plain(standing.get().balance))),
)

#set document(title: "Statement of account " + statement.account, author: bank.name)
#set text(font: "Libertinus Serif", size: 10pt, lang: "en", region: "GB", fill: rgb("#1b2130"))
#set page(
  paper: "a4",
  margin: (x: 20mm, top: 24mm, bottom: 24mm),
  header: context if here().page() > 1 {
    text(size: 8.5pt, fill: muted)[#statement.holder · Account #statement.account #h(1fr) #period]
  },
  footer: text(size: 8.5pt, fill: muted)[
    #bank.name · Please tell us of any entry that you do not recognise: #bank.contact
    #h(1fr)
    Page #context counter(page).display("1 of 1", both: true)
  ],
)
#show heading: set text(size: 26pt, weight: "regular", fill: ink)
// Typst breaks no word by itself, so a long key or URL gets a place to break after every few characters.
#show regex("[!-~]{24,}"): word => word.text.clusters().chunks(4).map(array.join).join(box())

#grid(
  columns: (auto, 1fr, auto),
  column-gutter: 4mm,
  align: horizon,
  image("logo.svg", width: 13mm, alt: "The bank's logo"),
  [
    #text(size: 14pt, weight: "bold", fill: ink, bank.name) \
    #text(size: 9.5pt, fill: muted, bank.address)
  ],
  heading[Statement],
)

#v(10mm)

#grid(
  columns: (1fr, 96mm),
  column-gutter: 12mm,
  [
    #caption[Account holder] \
    #text(size: 12pt, weight: "bold", statement.holder) \
    #statement.street \
    #statement.town
  ],
  grid(
    columns: (auto, 1fr),
    column-gutter: 8mm,
    row-gutter: 3mm,
    align: (left + bottom, right + bottom),
    caption[Account no.], strong(statement.account),
    caption[Sort code], bank.sort-code,
    caption[Period], period,
  ),
)

#v(7mm)

#grid(
  columns: (1fr,) * 4,
  inset: (x: 4mm, y: 4mm),
  fill: tint,
  stroke: (column, _) => if column > 0 { (left: 2pt + white) },
  ..(
    ("Opening balance", opening),
    ("Paid in", paid-in),
    ("Paid out", paid-out),
    ("Closing balance", opening + paid-in - paid-out),
  ).map(((title, amount)) => [#caption(title) \ #text(size: 15pt, fill: ink, pounds(amount))]),
)

#v(5mm)

// A row that broke across pages would leave its amount on one and its words on the other.
#set table.cell(breakable: false)
#table(
  columns: (17mm, 1fr, 25mm, 24mm, 24mm, 27mm),
  align: (left, left, left, right, right, right),
  inset: (x: 2.5mm, y: 2.2mm),
  fill: (_, row) => if row == 0 { ink },
  stroke: (x: none, top: none, bottom: 0.5pt + rgb("#d7dce6")),
  table.header(
    ..("Date", "Description", "Type", "Paid out (£)", "Paid in (£)", "Balance (£)").map(title => (
      text(fill: white, weight: "bold", title)
    )),
    ..balance-row(rows => if rows == 0 [Opening balance] else [Balance brought forward]),
  ),
  ..{
    let balance = opening
    for (index, (row, amount)) in statement.items.zip(amounts).enumerate(start: 1) {
      balance += amount
      (
        date(row.date, locale, format: "d MMM"),
        row.description,
        text(fill: muted, row.type),
        if amount < 0 { plain(-amount) },
        if amount >= 0 { plain(amount) },
        plain(balance) + standing.update((rows: index, balance: balance)),
      )
    }
  },
  table.footer(
    ..balance-row(rows => if rows == amounts.len() [Closing balance] else [Balance carried forward]),
  ),
)
