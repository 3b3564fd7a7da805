const PAGE = 50;
const $ = (id) => document.getElementById(id);
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const videos = JSON.parse($("data").textContent).map(([name, url, page, picture, seconds, keyframes, complete, at]) => (
  { name, url: `${$("data").dataset.folder}/${url ?? name}/`, page, picture, seconds, keyframes, complete, at, words: plain(name) }
));
const collator = new Intl.Collator(undefined, { numeric: true });
const orders = {
  name: (a, b) => collator.compare(a.name, b.name),
  newest: (a, b) => b.at - a.at,
  longest: (a, b) => b.seconds - a.seconds,
  keyframes: (a, b) => b.keyframes - a.keyframes,
};
let matches = [];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}

function row(video) {
  const cut = video.name.lastIndexOf("/") + 1;
  const name = [make("span", { className: "faint" }, video.name.slice(0, cut)), make("b", {}, video.name.slice(cut))];
  const facts = [`${clock(video.seconds)} · ${video.keyframes} keyframe${video.keyframes === 1 ? "" : "s"}`];
  if (!video.complete) facts.unshift(make("span", { className: "warn" }, "incomplete"), " · ");
  return make("li", {}, make("a", { href: video.url + video.page },
    make("div", { className: "line" }, make("span", { className: "name" }, ...name), make("span", { className: "faint" }, ...facts)),
    make("div", { className: "strip" }, make("img", { loading: "lazy", alt: "", src: video.url + video.picture }))));
}

function more() {
  const shown = $("videos").childElementCount;
  $("videos").append(...matches.slice(shown, shown + PAGE).map(row));
  $("more").hidden = shown + PAGE >= matches.length;
}

function filter() {
  const words = plain($("search").value).split(/\s+/);
  matches = videos.filter((video) => video.name.startsWith($("folder").value) && words.every((word) => video.words.includes(word)));
  $("count").textContent = matches.length < videos.length ? `${matches.length} of ${videos.length} videos` : "";
  $("videos").replaceChildren();
  more();
}

function sort() {
  videos.sort(orders[$("sort").value]);
  filter();
}

const folders = new Map();
for (const { name } of videos) {
  for (const { index } of name.matchAll(/\//g)) {
    const folder = name.slice(0, index + 1);
    folders.set(folder, (folders.get(folder) ?? 0) + 1);
  }
}
for (const folder of [...folders.keys()].sort(collator.compare)) {
  $("folder").append(make("option", { value: folder }, `${folder} (${folders.get(folder)})`));
}
$("folder").hidden = !folders.size;
$("search").oninput = $("folder").onchange = filter;
$("sort").onchange = sort;
$("more").onclick = more;
new IntersectionObserver(([entry]) => entry.isIntersecting && more(), { rootMargin: "1200px" }).observe($("more"));
sort();
