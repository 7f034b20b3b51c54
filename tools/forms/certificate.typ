#let ink = rgb("#17454f")
#let gold = rgb("#c8923c")
#let muted = rgb("#5b6a6e")
#set document(title: "Certificate of completion", date: none)
#set page(paper: "a4", flipped: true, margin: 0mm, fill: rgb("#fffdf8"))
#set text(font: "Liberation Sans", fill: ink)
#let centred(y, body) = place(top + center, dy: y, body)

#place(center + horizon, rect(width: 281mm, height: 194mm, stroke: 5pt + ink))
#place(center + horizon, rect(width: 273mm, height: 186mm, stroke: 0.8pt + gold))
#for x in (12mm, 285mm) {
  for y in (12mm, 198mm) {
    place(dx: x - 2.5mm, dy: y - 2.5mm, rotate(45deg, square(size: 5mm, fill: gold)))
  }
}
#centred(28mm, text(11pt, weight: "bold", tracking: 0.3em)[EXAMPLE SCHOOL OF PRINTING])
#centred(42mm, text(54pt, font: "Libertinus Serif")[Certificate])
#centred(61mm, text(13pt, tracking: 0.35em, fill: gold, weight: "bold")[OF COMPLETION])
#centred(80mm, text(12pt, fill: muted)[This is to certify that])
#centred(107mm, line(length: 190mm, stroke: 0.8pt + gold))
#centred(113mm, text(12pt, fill: muted)[has completed the course])

#for (x, caption) in ((45mm, [DATE]), (187mm, [CERTIFICATE NUMBER])) {
  place(dx: x, dy: 172mm, line(length: 65mm, stroke: 0.6pt + muted))
  place(dx: x, dy: 175mm, box(width: 65mm, align(center, text(8pt, tracking: 0.15em, fill: muted, caption))))
}
#for turn in range(6) {
  centred(157mm, rotate(turn * 15deg, square(size: 22mm, fill: gold)))
}
#centred(156mm, circle(radius: 12mm, fill: ink, stroke: 0.8pt + white))
#centred(160mm, image("/src/pressrun/examples/invoice/logo.svg", width: 16mm))
