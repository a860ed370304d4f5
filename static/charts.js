// Draws each .chart from the JSON inside it. A colour written as "@warn" is the page's --warn.
function colour(name) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

// A click on a point opens the same page with that point's id in the address.
function pick(parameter, id) {
  if (!id) return;
  const address = new URL(location);
  address.searchParams.set(parameter, id);
  location.assign(address);
}

function drawCharts() {
  const axis = { gridcolor: colour("line"), linecolor: colour("line"), zeroline: false, automargin: true, ticklabelstandoff: 4 };
  const template = {
    layout: {
      font: { family: "system-ui, sans-serif", size: 12, color: colour("muted") },
      colorway: ["accent", "muted", "good", "warn"].map(colour),
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      margin: { l: 8, r: 36, t: 8, b: 8 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      xaxis: axis,
      yaxis: axis,
    },
  };
  for (const chart of document.querySelectorAll(".chart")) {
    chart.spec ??= chart.querySelector("script").textContent;
    const themed = (key, value) => (key.endsWith("color") && value[0] === "@" ? colour(value.slice(1)) : value);
    const { data, layout } = JSON.parse(chart.spec, themed);
    Plotly.react(chart, data, { ...layout, template }, { responsive: true, displayModeBar: false, showSendToCloud: false });
    chart.removeAllListeners("plotly_click");
    if (layout.meta?.pick) chart.on("plotly_click", ({ points }) => pick(layout.meta.pick, points[0].customdata));
  }
}

drawCharts();
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.shouldSwap) detail.target.querySelectorAll(".chart").forEach((chart) => Plotly.purge(chart));
});
document.addEventListener("htmx:afterSettle", drawCharts);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
