// Draws each .chart with Plotly, which is fetched only after the rest of the page is showing.

const ORDER = ["positive", "mixed", "neutral", "negative"];
const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false };

// By the chart's id: its Plotly element and keyboard cursor, which outlive each redrawing of the page.
const plots = new Map();
let library;

export function drawCharts() {
  const charts = [...document.querySelectorAll(".chart")];
  if (!window.Plotly) {
    library ??= charts.length ? loadPlotly() : undefined;
    return;
  }
  for (const [id, plot] of plots) {
    if (!document.getElementById(id)) {
      Plotly.purge(plot.element);
      plots.delete(id);
    }
  }
  charts.forEach(draw);
}

function loadPlotly() {
  const script = document.createElement("script");
  script.src = document.body.dataset.plotly;
  script.onload = drawCharts;
  script.onerror = () => (library = undefined);
  return document.head.appendChild(script);
}

function draw(chart) {
  const fresh = !plots.has(chart.id);
  if (fresh) plots.set(chart.id, { element: document.createElement("div") });
  const plot = plots.get(chart.id);
  if (plot.element.parentNode !== chart) chart.append(plot.element);
  const state = chart.dataset.chart + chart.clientWidth + chart.clientHeight + colour("--muted");
  if (plot.state === state) return;
  plot.state = state;
  plot.data = JSON.parse(chart.dataset.chart);
  plot.polarities = ORDER.filter((polarity) => polarity in plot.data.bars);
  Plotly.react(plot.element, plot.polarities.map((each) => trace(plot.data, each)), layout(plot.data, chart), CONFIG);
  if (fresh) plot.element.on("plotly_click", ({ points: [point] }) => choose(plot, point.pointNumber, point.curveNumber));
}

const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);

function words(data, bar, polarity) {
  return `${data.bars[polarity][bar].toLocaleString("en")} ${polarity}, ${data.labels[bar]}`;
}

/** Complaints hang below the line and mixed feelings are hatched, so that colour is never the only sign. */
function trace(data, polarity) {
  const counts = data.bars[polarity];
  return {
    type: "bar",
    y: counts.map((count) => (polarity === "negative" ? -count : count)),
    hovertext: counts.map((_, bar) => words(data, bar, polarity)),
    hoverinfo: "text",
    marker: {
      color: colour(`--${polarity}`),
      line: { width: 0 },
      pattern: { shape: polarity === "mixed" ? "/" : "", size: 4, fillmode: "overlay", fgcolor: colour("--panel") },
    },
  };
}

function layout(data, chart) {
  const { negative = [0], ...above } = data.bars;
  const heights = data.labels.map((_, bar) => Object.values(above).reduce((sum, counts) => sum + counts[bar], 0));
  const [up, down] = [Math.max(...heights), Math.max(...negative)];
  const marks = [-down, up];
  const bars = data.labels.length;
  const every = Math.ceil(bars / (chart.clientWidth / 95));
  const ticks = [...data.labels.keys()].filter((bar) => bar % every === every >> 1);
  const family = getComputedStyle(chart).fontFamily;
  const axis = { fixedrange: true, showgrid: false, ticks: "", automargin: false, ticklabeloverflow: "allow" };
  const rise = { type: "rect", x0: data.rise - 0.5, x1: bars - 0.5, yref: "paper", y0: 0, y1: 1, layer: "below" };
  return {
    width: chart.clientWidth,
    height: chart.clientHeight,
    margin: { l: 40, r: 4, t: 8, b: 22, pad: 3 },
    barmode: "relative",
    bargap: 0.22,
    showlegend: false,
    hovermode: "closest",
    hoverlabel: { bgcolor: colour("--ink"), bordercolor: colour("--ink"), font: { family, color: colour("--panel") } },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { family, size: 11, color: colour("--muted") },
    xaxis: { ...axis, range: [-0.5, bars - 0.5], zeroline: false, tickangle: 0, tickvals: ticks, ticktext: ticks.map((bar) => data.ticks[bar]) },
    yaxis: {
      ...axis,
      range: [-down, up || Number(!down)],
      zerolinecolor: colour("--line"),
      tickvals: marks,
      ticktext: marks.map((mark) => Math.abs(mark).toLocaleString("en", { notation: "compact" })),
    },
    shapes: data.rise === null ? [] : [{ ...rise, fillcolor: colour("--negative-wash"), line: { width: 0 } }],
  };
}

function choose(plot, bar, row) {
  const query = new URLSearchParams(plot.element.parentNode.dataset.link);
  query.set("feeling", plot.polarities[row]);
  query.set("start", plot.data.edges[bar]);
  query.set("end", plot.data.edges[bar + 1]);
  document.dispatchEvent(new CustomEvent("barchosen", { detail: `?${query}` }));
}

const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1], Home: [-Infinity, 0], End: [Infinity, 0] };

document.addEventListener("keydown", (event) => {
  const plot = plots.get(event.target.id);
  if (!plot || !(event.key in MOVES || event.key === "Enter")) return;
  event.preventDefault();
  const move = (from, by, length) => Math.max(Math.min((from ?? length - 1) + by, length - 1), 0);
  const [across, down] = MOVES[event.key] ?? [0, 0];
  plot.bar = move(plot.bar, across, plot.data.labels.length);
  plot.row = move(plot.row, down, plot.polarities.length);
  if (event.key === "Enter") return choose(plot, plot.bar, plot.row);
  Plotly.Fx.hover(plot.element, [{ curveNumber: plot.row, pointNumber: plot.bar }]);
  document.getElementById("announcer").textContent = words(plot.data, plot.bar, plot.polarities[plot.row]);
});
document.addEventListener("focusout", (event) => plots.has(event.target.id) && Plotly.Fx.unhover(plots.get(event.target.id).element));
window.addEventListener("resize", drawCharts);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
