// Lengths are in points from the top left, as are those of the fields in make_examples.py.
#let ink = rgb("#17454f")
#let muted = rgb("#5b6a6e")
#let tint = rgb("#eef4f4")
#set document(title: "Invoice", date: none)
#set page(paper: "a4", margin: 0pt)
#set text(font: "Liberation Sans", size: 9.5pt, fill: rgb("#1c2426"))
#let at(x, y, body) = place(dx: x * 1pt, dy: y * 1pt, body)
#let ending(x, y, body) = at(x - 200, y, box(width: 200pt, align(right, body)))
#let caption(words, fill: muted) = text(7.5pt, tracking: 0.08em, weight: "bold", fill: fill, upper(words))

#at(50, 48, image("/src/pressrun/examples/invoice/logo.svg", width: 38pt))
#at(98, 54, text(13pt, weight: "bold", fill: ink)[Example Paper & Print Ltd])
#at(98, 72, text(fill: muted)[14 Sample Wharf, Bristol BS1 0XX])
#ending(545, 57, text(26pt, fill: ink)[Invoice])

#at(50, 122, caption[Billed to])
#for (row, words) in ("Invoice no.", "Issued", "Due", "Your order").enumerate() {
  at(370, 122 + 18 * row, caption(words))
}

#at(50, 212, rect(width: 495pt, height: 22pt, fill: ink))
#at(58, 220.5, caption(fill: white)[Description])
#for (x, words) in ((380, "Quantity"), (458, "Unit price"), (537, "Amount")) {
  ending(x, 220.5, caption(fill: white, words))
}
#for row in range(1, 25) {
  at(50, 234 + 19 * row, line(length: 495pt, stroke: 0.5pt + rgb("#d5dfe0")))
}

#at(58, 708, caption[How to pay])
#at(58, 722, [
  Bank transfer, quoting the invoice number \
  IBAN GB00 EXAM 0000 0000 0000 00 \
  #text(fill: muted, link("mailto:accounts@paper.example")[Questions: accounts\@paper.example])
])
#at(50, 796, text(8pt, fill: muted)[Example Paper & Print Ltd · VAT GB 000 0000 00])
