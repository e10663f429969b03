#let report = json("report.json")
#let texts = report.texts
#let (green, grey, amber, red, rule) = ("#1d5c3f", "#555555", "#8a4b00", "#b3261e", "#cccccc").map(rgb)
#let small(body) = text(8pt, fill: grey, body)

#set document(title: report.title + " · " + texts.report)
#set text(font: "Noto Sans CJK SC", size: 9.5pt, lang: report.language, cjk-latin-spacing: none)
#set page(
  "a4",
  margin: (x: 17mm, top: 15mm, bottom: 18mm),
  footer: context small[#report.title · #report.date · #texts.intervals #h(1fr) #counter(page).display("1 / 1", both: true)],
)
#set par(spacing: 0.9em)
#set table(stroke: (x, y) => (bottom: 0.4pt + rule), inset: (x: 3pt, y: 4.5pt))
#show heading: set text(fill: green, weight: "regular")
#show heading.where(level: 1): set text(17pt)
#show heading.where(level: 2): set text(11.5pt)
// A name with no spaces in it must still wrap.
#show regex("[\x21-\x7e]{25,}"): word => word.text.clusters().join(sym.zws)

#let north = stack(
  spacing: 2pt,
  align(center, texts.north),
  polygon(fill: black, (3.5pt, 0pt), (7pt, 15pt), (3.5pt, 11.5pt), (0pt, 15pt)),
)
#let pin(label) = box(
  width: 13pt,
  height: 13pt,
  radius: 50%,
  fill: white,
  stroke: 0.5pt,
  align(center + horizon, text(7.5pt, label)),
)
#let swatch(fill) = rect(width: 14pt, height: 9pt, fill: fill, stroke: 0.3pt + grey)
#let hatch = tiling(size: (4pt, 4pt), {
  place(square(size: 4pt, fill: gray))
  line(start: (0pt, 4pt), end: (4pt, 0pt), stroke: 0.7pt + white)
})

#let chart(map) = if map != none {
  let width = 135mm
  let picture = box(width: width, outset: 1pt, stroke: 0.5pt + rule, {
    image(map.image, width: width)
    for (at, (x, y)) in map.labels.enumerate(start: 1) {
      place(top + left, dx: x * 100% - 6.5pt, dy: y * 100% - 6.5pt, pin(numbering(map.numbering, at)))
    }
    place(top + right, dx: -5pt, dy: 5pt, box(width: 12pt, align(center, north)))
    place(bottom + left, dx: 8pt, dy: -7pt, {
      box(width: map.bar * width, height: 4pt, stroke: (left: 1pt, right: 1pt, bottom: 1pt))
      h(4pt)
      text(8pt, map.bar_label)
    })
  })
  let entries = map.legend.map(((colour, label)) => (swatch(rgb(colour)), label))
  if map.hatched != none { entries.push((swatch(hatch), map.hatched)) }
  grid(columns: (width, 1fr), gutter: 4mm, picture, {
    par(map.title)
    set text(8.5pt)
    grid(columns: 2, gutter: 5pt, align: horizon, ..entries.flatten())
    if map.caption != none { par(small(map.caption)) }
  })
}

#let figures(entry) = {
  let verdict(name) = {
    let limit = entry.limits.find(limit => limit.name == name)
    if limit != none { text(fill: (within: green, over: red).at(limit.verdict, default: amber), limit.text) }
  }
  table(
    columns: (1fr, auto, auto),
    align: (left, right, left).map(side => side + horizon),
    ..entry.figures.map(((name, value)) => (name, text(11pt, value), verdict(name))).flatten(),
  )
  if entry.sure != "" { par(entry.sure) }
  let warnings = (..entry.marks, entry.note).filter(line => line != "")
  if warnings.len() > 0 {
    block(width: 100%, inset: 6pt, fill: rgb("#fff6e5"), text(8.5pt, fill: amber, warnings.join(linebreak())))
  }
}

= #report.title · #texts.report
#small(texts.totals)

#for (at, season) in report.seasons.enumerate() {
  if at > 0 { pagebreak() }
  block(above: 1.6em, {
    heading(level: 2, season.title)
    par(small(season.about))
    figures(season)
    chart(season.map)
  })
  set text(8pt)
  table(
    columns: (auto, 1fr, ..(auto,) * (season.header.len() - 2), 20mm),
    table.header(..("", ..season.header).map(small)),
    ..season.table.enumerate(start: 1).map(((number, row)) => (str(number), ..row.slice(0, -1), text(fill: amber, row.last()))).flatten(),
  )
}

// Long names and notes shrink a field's page rather than spill onto another.
#let one-page(body) = page(layout(size => {
  let body = block(width: size.width, body)
  scale(calc.min(1, (size.height - 1pt) / measure(body).height) * 100%, origin: top + left, reflow: true, body)
}))

#for field in report.fields {
  show: one-page
  heading[#text(fill: grey, str(field.number)) #h(4pt) #field.field]
  par(text(fill: grey, field.about))
  chart(field.map)
  figures(field)
  if field.samples.len() > 0 {
    heading(level: 2, texts.samples)
    grid(columns: (1fr,) * 4, gutter: 3mm, ..field.samples.enumerate(start: 1).map(((at, sample)) => stack(
      spacing: 4pt,
      image(sample.image, width: 36mm, height: 36mm),
      small[#numbering("A", at) · #sample.caption],
    )))
  }
  heading(level: 2, texts.basis)
  let halves = field.basis.chunks(calc.ceil(field.basis.len() / 2))
  grid(columns: (1fr, 1fr), gutter: 4mm, ..halves.map(lines => small(list(..lines))))
}
