"use strict";

const ZOOM_STEP = 1.3;
const LEAST_LEGIBLE_ZOOM = 0.6;
const LEAST_ROWS_TO_FILTER = 15;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// A node's title is its id, then a line for each fact.
const linesOf = (node) => node.firstElementChild.textContent.split("\n");

class Picture {
  constructor(figure) {
    this.figure = figure;
    this.svg = figure.querySelector("svg");
    this.svg.tabIndex = 0;
    const { width, height } = this.svg.viewBox.baseVal;
    this.size = { width, height };
    this.nodes = [...this.svg.querySelectorAll(".node")];
    this.details = make("aside", { ariaLive: "polite" },
      make("p", {}, "Click a node to see its attributes. Drag to pan, and turn the wheel to zoom."));
    const button = (text, title, onclick) => make("button", { title, onclick }, text);
    figure.append(this.details, make("div", { className: "tools" },
      button("+", "Zoom in (+)", () => this.zoomBy(ZOOM_STEP)),
      button("−", "Zoom out (−)", () => this.zoomBy(1 / ZOOM_STEP)),
      button("Fit", "Show the whole graph (0)", () => this.fit())));
    this.listen();
    this.showStart();
  }

  get fittingZoom() {
    return Math.min(1, this.svg.clientWidth / this.size.width, this.svg.clientHeight / this.size.height);
  }

  // Puts that point of the graph in the middle.
  show(x, y, zoom) {
    Object.assign(this, { x, y, zoom });
    const width = this.svg.clientWidth / zoom;
    const height = this.svg.clientHeight / zoom;
    this.svg.setAttribute("viewBox", [x - width / 2, y - height / 2, width, height].join(" "));
  }

  fit() {
    this.show(this.size.width / 2, this.size.height / 2, this.fittingZoom);
  }

  // All of it if that can be read, and otherwise its first difference or its top.
  showStart() {
    if (this.fittingZoom >= LEAST_LEGIBLE_ZOOM || !this.nodes.length) return this.fit();
    const zoom = 0.9;
    const marked = this.nodes.filter((node) => node.classList.contains("marked"));
    const first = (marked.length ? marked : this.nodes)
      .reduce((best, node) => (node.y.baseVal.value < best.y.baseVal.value ? node : best)).getBBox();
    const isNarrow = this.size.width * zoom <= this.svg.clientWidth;
    this.show(isNarrow ? this.size.width / 2 : first.x + first.width / 2,
      Math.max(first.y, this.svg.clientHeight / 2 / zoom), zoom);
  }

  // The point that lies so many pixels from the middle stays where it is.
  zoomBy(factor, right = 0, down = 0) {
    const zoom = Math.min(8, Math.max(this.fittingZoom / 2, this.zoom * factor));
    const shift = 1 / this.zoom - 1 / zoom;
    this.show(this.x + right * shift, this.y + down * shift, zoom);
  }

  panBy(right, down) {
    this.show(this.x - right / this.zoom, this.y - down / this.zoom, this.zoom);
  }

  choose(node) {
    this.chosen?.classList.remove("chosen");
    this.chosen = node;
    node.classList.add("chosen");
    const [id, ...facts] = linesOf(node);
    const entries = facts.map((line) => line.split(":\t"))
      .flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]);
    this.details.replaceChildren(make("h3", {}, id), make("dl", {}, ...entries));
  }

  reveal(node) {
    const box = node.getBBox();
    this.choose(node);
    this.show(box.x + box.width / 2, box.y + box.height / 2, Math.max(this.zoom, 1));
    this.figure.scrollIntoView({ block: "nearest" });
  }

  step(by) {
    if (this.nodes.length) this.reveal(this.nodes.at((this.nodes.indexOf(this.chosen) + by) % this.nodes.length));
  }

  listen() {
    const svg = this.svg;
    let drag = null;
    svg.onpointerdown = (event) => {
      if (event.button !== 0 || !event.isPrimary) return;
      drag = { x: event.clientX, y: event.clientY, length: 0, node: event.target.closest(".node") };
      svg.setPointerCapture(event.pointerId);
    };
    svg.onpointermove = (event) => {
      if (!drag || !event.isPrimary) return;
      const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
      this.panBy(right, down);
      Object.assign(drag, { x: event.clientX, y: event.clientY, length: drag.length + Math.hypot(right, down) });
    };
    svg.onpointerup = () => {
      if (drag?.node && drag.length < 4) this.choose(drag.node);
      drag = null;
    };
    svg.onpointercancel = () => (drag = null);
    svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      const frame = svg.getBoundingClientRect();
      const notches = event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 120 : 3);
      this.zoomBy(ZOOM_STEP ** -notches, event.clientX - frame.x - frame.width / 2,
        event.clientY - frame.y - frame.height / 2);
    }, { passive: false });
    const keys = {
      "+": () => this.zoomBy(ZOOM_STEP),
      "=": () => this.zoomBy(ZOOM_STEP),
      "-": () => this.zoomBy(1 / ZOOM_STEP),
      0: () => this.fit(),
      n: () => this.step(1),
      p: () => this.step(-1),
      ArrowLeft: () => this.panBy(80, 0),
      ArrowRight: () => this.panBy(-80, 0),
      ArrowUp: () => this.panBy(0, 80),
      ArrowDown: () => this.panBy(0, -80),
    };
    svg.onkeydown = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    };
    new ResizeObserver(() => this.panBy(0, 0)).observe(this.figure);
  }
}

function linkNodes(picture) {
  const nodeOfId = new Map(picture.nodes.map((node) => [linesOf(node)[0], node]));
  for (const cell of document.querySelectorAll("td.id")) {
    const node = nodeOfId.get(cell.textContent);
    const onclick = (event) => {
      event.preventDefault();
      picture.reveal(node);
    };
    if (node) cell.replaceChildren(make("a", { href: "#", onclick }, cell.textContent));
  }
}

function makeSortable(table) {
  const body = table.tBodies[0];
  const headers = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator("en", { numeric: true });
  headers.forEach((header, column) => {
    const isNumber = header.classList.contains("number");
    // What is unknown comes before zero.
    const numberIn = (text) => Number(text.replaceAll(",", "").replace("−", "-").match(/-?\d+(\.\d+)?/)?.[0] ?? -0.5);
    const keyOf = (text) => (isNumber ? numberIn(text) : text);
    const onclick = () => {
      const descends = header.ariaSort ? header.ariaSort === "ascending" : isNumber;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = descends ? "descending" : "ascending";
      const keyed = [...body.rows].map((row) => [keyOf(row.cells[column].textContent), row]);
      keyed.sort(([one], [other]) => (descends ? -1 : 1) * (isNumber ? one - other : collator.compare(one, other)));
      body.replaceChildren();
      body.append(...keyed.map(([, row]) => row));
    };
    header.replaceChildren(make("button", { title: "Sort", onclick }, header.textContent));
  });
}

function makeFilterable(table) {
  const rows = [...table.tBodies[0].rows];
  const oninput = (event) => {
    const wanted = event.target.value.toLowerCase();
    for (const row of rows) row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
  };
  if (rows.length >= LEAST_ROWS_TO_FILTER)
    table.parentElement.before(make("input", { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows", oninput }));
}

const pictures = [...document.querySelectorAll("figure")].map((figure) => new Picture(figure));
if (pictures.length) linkNodes(pictures[0]);
for (const table of document.querySelectorAll("table")) {
  makeSortable(table);
  makeFilterable(table);
}
