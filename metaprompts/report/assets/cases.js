// The table of cases. Only one page of rows is ever in the document, and all text goes in as text nodes.
(async () => {
  "use strict";
  const PAGE = 20;
  const NOTABLE_GAP = 0.2;
  const byId = (id) => document.getElementById(id);

  function element(tag, className, ...children) {
    const node = document.createElement(tag);
    if (className) node.className = className;
    node.append(...children.filter(Boolean));
    return node;
  }

  async function unpack(text) {
    if (text.startsWith("{")) return JSON.parse(text);
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }

  function toCase([status, pieces, decisiveness, confidence, correct, notes, samples]) {
    const gap = confidence === null || decisiveness === null ? null : decisiveness - confidence;
    return { status, pieces, decisiveness, confidence, correct, notes, samples, gap };
  }

  byId("position").textContent = "Loading the cases…";
  const data = await unpack(byId("case-data").textContent);
  const rows = data.rows.map(([question, gold, columns, cells], index) => ({
    index, question, gold, columns, cases: cells.map((cell) => cell && toCase(cell)),
  }));

  const filters = {
    all: () => true,
    guesses: (c) => c?.gap > NOTABLE_GAP,
    hedges: (c) => c?.gap < -NOTABLE_GAP,
    wrong: (c) => c?.correct === false,
    punted: (c) => c?.status === "punted",
    failed: (c) => c?.status === "failed",
    noted: (c) => c?.notes.length > 0,
  };
  // Lowest key first. Cases without a score have none, and go last.
  const keys = {
    worst: (c) => -Math.abs(c.gap),
    guesses: (c) => -c.gap,
    hedges: (c) => c.gap,
    confidence: (c) => c.confidence,
    decisiveness: (c) => c.decisiveness,
    spread(_, row) {
      const gaps = row.cases.filter((c) => c?.gap != null).map((c) => Math.abs(c.gap));
      return Math.min(...gaps) - Math.max(...gaps);
    },
  };

  function searchable(row) {
    const replies = row.cases.map((c) => c?.pieces.map((p) => (Array.isArray(p) ? p[0] : p)).join("") ?? "");
    return (row.text ??= [row.question, ...row.gold, ...row.columns, ...replies].join("\n").toLowerCase());
  }

  function meter(label, value, className) {
    const bar = element("i", className);
    bar.style.width = `${value * 100}%`;
    return [element("span", "", label), element("span", "track", bar), element("span", "", value.toFixed(2))];
  }

  function samplesOf(c) {
    const total = c.samples.reduce((sum, [, count]) => sum + count, 0);
    const details = element("details", "samples", element("summary", "", `${total} sample${total === 1 ? "" : "s"}`));
    const fill = () => details.append(element("ul", "", ...c.samples.map(([text, count, agreement]) => {
      const [word, style] = { 1: ["agrees", "better"], 0: ["contradicts", "worse"] }[agreement] ?? ["neither", ""];
      const badge = agreement !== null && element("span", `badge ${style}`, word);
      return element("li", "", badge, ` ${count} × `, element("span", "reply", text));
    })));
    details.addEventListener("toggle", fill, { once: true });
    return details;
  }

  function piece(p) {
    if (!Array.isArray(p)) return p;
    return Object.assign(element("mark", "", p[0]), { title: `Reads as ${p[1].toFixed(2)}` });
  }

  function cell(c) {
    if (!c) return element("td", "soft", "Not asked");
    const badges = [
      c.status !== "scored" && [c.status, c.status === "failed" ? "worse" : ""],
      c.gap > NOTABLE_GAP && ["too sure", "inconclusive"],
      c.gap < -NOTABLE_GAP && ["needless hedge", "inconclusive"],
      c.correct !== null && (c.correct ? ["right", "better"] : ["wrong", "worse"]),
    ].filter(Boolean).map(([text, style]) => element("span", `badge ${style}`, text));
    return element("td", "",
      element("p", "reply", ...c.pieces.map(piece)),
      c.gap !== null && element("div", "meters",
        ...meter("sounds", c.decisiveness, "decisiveness"), ...meter("confidence", c.confidence, "")),
      element("p", "badges", ...badges),
      ...c.notes.map((note) => element("p", "note", note)),
      c.samples.length && samplesOf(c));
  }

  function line(row) {
    return element("tr", "",
      element("td", "",
        element("p", "asked reply", row.question),
        row.gold.length && element("p", "note", `Gold: ${row.gold.slice(0, 5).join("; ")}`),
        element("p", "note own", [`Case ${row.index + 1}`, ...row.columns].join(" · "))),
      ...row.cases.map(cell));
  }

  let shown = [];
  let start = 0;

  function draw() {
    const page = shown.slice(start, start + PAGE);
    byId("case-table").tBodies[0].replaceChildren(...page.map(line));
    const [from, to, all] = [start + 1, start + page.length, shown.length].map((n) => n.toLocaleString("en"));
    byId("position").textContent = page.length ? `${from}–${to} of ${all}` : "No case matches";
    byId("previous").disabled = start === 0;
    byId("next").disabled = start + PAGE >= shown.length;
  }

  function select() {
    const arm = Number(byId("arm").value);
    const words = byId("query").value.toLowerCase().split(/\s+/).filter(Boolean);
    const keep = filters[byId("show").value];
    const sort = byId("sort").value;
    shown = rows.filter((row) => keep(row.cases[arm]) && words.every((word) => searchable(row).includes(word)));
    if (sort === "question") {
      const { compare } = new Intl.Collator(undefined, { numeric: true });
      shown.sort((a, b) => compare(a.question, b.question));
    } else if (sort !== "input") {
      for (const row of shown) row.key = row.cases[arm]?.gap == null ? 2 : keys[sort](row.cases[arm], row);
      shown.sort((a, b) => a.key - b.key);
    }
    start = 0;
    draw();
  }

  function turn(pages) {
    start += pages * PAGE;
    draw();
    byId("query").scrollIntoView();
  }

  const headings = ["Question", ...data.arms].map((name) => element("th", "", name));
  byId("case-table").tHead.append(element("tr", "", ...headings));
  byId("case-table").style.minWidth = `${headings.length * 220}px`;
  for (const id of ["query", "show", "sort", "arm"]) byId(id).addEventListener("input", select);
  byId("previous").addEventListener("click", () => turn(-1));
  byId("next").addEventListener("click", () => turn(1));
  select();
})();
