// A statement of plain lines, a page for each entry of `pages`. A record without `pages` fails.
#let statement = json("data.json")
#set page(numbering: "1")
= Statement #statement.number
#statement.pages.map(lines => lines.join(linebreak())).join(pagebreak())
