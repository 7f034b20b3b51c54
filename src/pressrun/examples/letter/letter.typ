#import "pressrun.typ": date, money, qr

// pressrun puts each record in the place of data.json, which is a sample for editors.
#let letter = json("data.json")

#let (language, region) = letter.locale.split("_")
#let words = toml("wording.toml").at(language)
#let insurer = (
  name: "Specimen Assurance",
  address: "30 Example Row, Edinburgh EH1 0XX, United Kingdom",
  contact: "service@assurance.example",
)
#let address-online = "https://assurance.example/policies/" + letter.policy

#let ink = rgb("#6b2737")
#let muted = rgb("#6d6265")
#let tint = rgb("#f8f2ee")

#let long-date(day) = date(day, letter.locale, format: "long")
// Keeps the words in their own order within a right-to-left line, and tells a screen reader their language.
#let english(body) = box(text(lang: "en", region: "GB", body))

#set document(title: words.subject, author: insurer.name)
// Each character comes from the first font that has it. The Noto fonts lie in fonts/.
// The language sets the direction, and `start` and `end` follow that, so Arabic mirrors the whole page.
#set text(
  font: ("Libertinus Serif", "Noto Naskh Arabic", "Noto Serif Devanagari"),
  size: 11.5pt,
  top-edge: 0.7em, // The same for every font, so that lines of different scripts stand level.
  lang: language,
  region: region,
  fill: rgb("#241d1f"),
)
#set par(leading: if language in ("ar", "hi") { 1.1em } else { 0.7em }, spacing: 1.6em)
#set page(
  paper: "a4",
  margin: (x: 25mm, top: 24mm, bottom: 28mm),
  footer: align(center, text(size: 8.5pt, fill: muted, english(insurer.values().join(" · ")))),
)
#show heading: set text(size: 18pt, weight: "regular", fill: ink)
#show heading: set block(above: 16mm, below: 9mm)
// Typst breaks no word by itself, so a long key or URL gets a place to break after every few characters.
#show regex("[!-~]{24,}"): word => word.text.clusters().chunks(4).map(array.join).join(box())

#grid(
  columns: (auto, 1fr),
  column-gutter: 4mm,
  align: start + horizon,
  inset: (bottom: 5mm),
  image("logo.svg", width: 11mm, alt: insurer.name),
  text(size: 19pt, fill: ink, english(insurer.name)),
  grid.hline(stroke: 0.75pt + ink),
)

#v(14mm)

#grid(
  columns: (1fr, auto),
  column-gutter: 12mm,
  (text(size: 13pt, letter.name), ..letter.address).join(linebreak()),
  text(fill: muted, long-date(letter.date)),
)

= #words.subject

#words.greeting

#words.opening

#block(fill: tint, inset: 5mm, radius: 2mm, grid(
  columns: (1fr, 1fr, 1fr),
  column-gutter: 4mm,
  ..(
    (words.policy, english(letter.policy)),
    (words.renews, long-date(letter.renews)),
    (words.premium, money(letter.premium, letter.currency, letter.locale)),
  ).map(((title, value)) => [
    #text(size: 9.5pt, fill: muted, title) \
    #text(size: 14pt, fill: ink, value)
  ]),
))

#words.action

#words.closing \
#text(fill: ink, words.sender)

#v(1fr)

#grid(
  columns: (auto, 1fr),
  column-gutter: 3mm,
  align: start + horizon,
  qr(address-online, width: 28mm, alt: address-online),
  text(size: 10pt)[#words.scan \ #text(fill: muted, english(address-online))],
)
