// Unpacks Plotly, and draws each figure from the JSON beside it.
const packed = atob(document.getElementById("plotly").textContent);
const unpacked = new Blob([Uint8Array.from(packed, (byte) => byte.charCodeAt(0))])
  .stream()
  .pipeThrough(new DecompressionStream("gzip"));
const library = document.createElement("script");
library.textContent = await new Response(unpacked).text();
document.head.append(library);

const axis = {
  automargin: true,
  gridcolor: "#e9edf1",
  zeroline: false,
  ticks: "outside",
  tickcolor: "#fff",
  title: { standoff: 10 },
};
const template = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#1c2530" },
    margin: { l: 10, r: 20, t: 10, b: 10 },
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    hoverlabel: { namelength: -1 },
    xaxis: axis,
    yaxis: axis,
  },
};
const config = {
  responsive: true,
  displaylogo: false,
  typesetMath: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
};
for (const plot of document.querySelectorAll(".plot")) {
  const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
  plot.style.height = `${layout.height ?? 350}px`;
  await Plotly.newPlot(plot, data, { ...layout, template }, config);
}
document.getElementById("status").remove();
