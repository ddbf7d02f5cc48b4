"use strict";
// Positions are in Web Mercator, in which the world runs from 0 to 1 each way.
const TILE = 256, DEEPEST = 19, MOST_LISTED = 20;
const { title, west, markers } = JSON.parse(document.getElementById("data").textContent);
const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d");
const tiles = new Map();
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const toX = (lon) => (lon + 180) / 360;
const toY = (lat) =>
  0.5 - Math.asinh(Math.tan((clamp(lat, -85.05, 85.05) * Math.PI) / 180)) / (2 * Math.PI);
const toLat = (y) => (Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI;
const points = markers.map(([[lat, lon], values]) => (
  { x: toX(lon < west ? lon + 360 : lon), y: toY(lat), values }
));
const view = fitted();
const scale = () => TILE * 2 ** view.zoom;
const screenX = (x) => (x - view.x) * scale() + innerWidth / 2;
const screenY = (y) => (y - view.y) * scale() + innerHeight / 2;
const onScreen = ({ x, y }) => [screenX(x - Math.round(x - view.x)), screenY(y)];

function fitted() {
  const [[left, right], [top, bottom]] = ["x", "y"].map((axis) => points.reduce(
    ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])], [9, -9],
  ));
  const room = 0.9 * Math.min(innerWidth / (right - left), innerHeight / (bottom - top));
  const zoom = clamp(Math.floor(Math.log2(room / TILE)), 0, 15);
  return { x: (left + right) / 2, y: (top + bottom) / 2, zoom };
}

let isDue = false;
function redraw() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

function draw() {
  isDue = false;
  canvas.width = innerWidth * devicePixelRatio;
  canvas.height = innerHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const count = 2 ** view.zoom, across = innerWidth / 2 / TILE, down = innerHeight / 2 / TILE;
  for (let x = Math.floor(view.x * count - across); x < view.x * count + across; x++) {
    const last = Math.min(count, view.y * count + down);
    for (let y = Math.max(0, Math.floor(view.y * count - down)); y < last; y++) drawTile(x, y, count);
  }
  const radius = points.length > 2000 ? 2.5 : 5;
  pen.fillStyle = "#d7263d";
  pen.strokeStyle = "#fff";
  for (const [x, y] of points.map(onScreen)) {
    if (x < -radius || y < -radius || x > innerWidth + radius || y > innerHeight + radius) continue;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    if (radius > 3) pen.stroke();
  }
}

// Until its picture comes, or without a network, a tile is a square with its corner's position.
function drawTile(x, y, count) {
  const column = ((x % count) + count) % count, name = `${view.zoom}/${column}/${y}`;
  if (!tiles.has(name)) {
    const image = new Image();
    image.crossOrigin = "anonymous"; // No cookies go with it.
    image.onload = redraw;
    image.onerror = () => (document.getElementById("offline").hidden = false);
    image.src = `https://tile.openstreetmap.org/${name}.png`;
    tiles.set(name, image);
  }
  const left = Math.round(screenX(x / count)), top = Math.round(screenY(y / count));
  if (tiles.get(name).naturalWidth) return pen.drawImage(tiles.get(name), left, top, TILE, TILE);
  pen.fillStyle = "#eef2f5";
  pen.fillRect(left + 1, top + 1, TILE - 1, TILE - 1);
  pen.fillStyle = "#678";
  const corner = [toLat(y / count), (column / count) * 360 - 180];
  pen.fillText(corner.map((angle) => `${+angle.toFixed(4)}°`).join(", "), left + 4, top + 12);
}

function zoomBy(step, x = innerWidth / 2, y = innerHeight / 2) {
  const before = scale();
  view.zoom = clamp(view.zoom + step, 0, DEEPEST);
  view.x += (x - innerWidth / 2) * (1 / before - 1 / scale());
  view.y += (y - innerHeight / 2) * (1 / before - 1 / scale());
  redraw();
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function showNear(x, y) {
  const near = points.filter((point) => {
    const [left, top] = onScreen(point);
    return Math.hypot(left - x, top - y) < 9;
  });
  const lists = near.slice(0, MOST_LISTED).map(({ values }) => {
    const list = element("dl", "");
    for (const [name, value] of values) list.append(element("dt", name), element("dd", value));
    return list;
  });
  if (near.length > MOST_LISTED) lists.push(element("p", `${near.length - MOST_LISTED} more here.`));
  document.querySelector("aside").replaceChildren(...lists);
}

let drag = null, lastWheel = -Infinity;
canvas.onpointerdown = (event) => {
  drag = { from: event, x: view.x, y: view.y };
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!drag) return;
  view.x = drag.x - (event.x - drag.from.x) / scale();
  view.y = clamp(drag.y - (event.y - drag.from.y) / scale(), 0, 1);
  redraw();
};
canvas.onpointerup = (event) => {
  if (drag && Math.hypot(event.x - drag.from.x, event.y - drag.from.y) < 4) showNear(event.x, event.y);
  drag = null;
};
canvas.onwheel = (event) => {
  event.preventDefault();
  if (event.timeStamp - lastWheel < 150) return; // A touchpad sends many events for one swipe.
  lastWheel = event.timeStamp;
  zoomBy(-Math.sign(event.deltaY), event.x, event.y);
};
document.getElementById("in").onclick = () => zoomBy(1);
document.getElementById("out").onclick = () => zoomBy(-1);
document.title = document.getElementById("title").textContent = title;
onresize = redraw;
draw();
