#let data = json(bytes(sys.inputs.data))
#set document(title: data.title)
#set page(margin: 2.2cm, numbering: "1")
#set text(font: ("Libertinus Serif", "Noto Sans CJK SC"), size: 11pt)
#show heading: set block(above: 1.4em, below: 0.8em)
#show link: set text(fill: rgb("#1d5aa6"))

#let spans(line) = for (words, style, address, cites, ..) in line {
  if cites > 0 { link(label("source-" + str(cites)), text(size: 0.85em, words)) }
  else if address != "" { link(address, words) }
  else if style == "bold" { strong(words) }
  else if style == "italic" { emph(words) }
  else { words }
}

#for (kind, ..parts) in data.blocks {
  if kind == "Heading" { heading(parts.at(0), level: parts.at(1)) }
  if kind == "Paragraph" { par(spans(parts.at(0))) }
  if kind == "Code" { raw(parts.at(0), block: true) }
  if kind == "Bullets" { list(..parts.at(0).map(spans)) }
  if kind == "Sources" {
    set text(size: 9.5pt)
    enum(..parts.at(0).enumerate(start: 1).map(((number, line)) => [#box()#label("source-" + str(number))#spans(line)]))
  }
  if kind == "Table" {
    set text(size: 9.5pt)
    set table.cell(breakable: false)
    table(
      columns: (1fr,) * parts.at(0).len(),
      stroke: 0.5pt + luma(190),
      fill: (_, row) => if row == 0 { luma(240) },
      table.header(..parts.at(0).map(strong)),
      ..parts.at(1).map(row => row.map(spans)).flatten(),
    )
  }
}
