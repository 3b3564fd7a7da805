const PAGE = 60;
const STRIP_HEIGHT = 120, STRIP_GAP = 4, TILE_MS = 700;
const PLAIN = { Ł: "L", Ø: "O", Đ: "D", Ð: "D", Ħ: "H", Æ: "AE", Œ: "OE", Þ: "TH", "’": "'", "‘": "'", ʼ: "'", "“": '"', "”": '"', "–": "-", "—": "-" };
// Upper case has no ß and no final sigma.
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().toUpperCase().replace(/[^ -~]/g, (letter) => PLAIN[letter] ?? letter);

const [usual, summarized, troubles] = JSON.parse($("#data").textContent);
const byName = new Map(summarized.map((video) => [video.name, video]));
for (const [name, [kind, reason]] of troubles) byName.set(name, { ...byName.get(name), name, kind, reason });
const collator = new Intl.Collator(undefined, { numeric: true });
const videos = [...byName.values()].sort((a, b) => collator.compare(a.name, b.name));
const ranks = {
  newest: (video) => -video.shot,
  oldest: (video) => video.shot,
  longest: (video) => -video.seconds,
  keyframes: (video) => -video.count,
};
const [form, list] = [$("form"), $("#videos")];
let matches = [];

// The version keeps a cache from serving what was made of an earlier file.
const file = (video, kind) => `${usual.folder}/${video.url ?? video.name}/${video[kind] ?? usual[kind]}?v=${video.v}`;

// What moves while the pointer is on a poster: the preview if there is one, or else the strip, a tile at a time.
function moving(video, poster) {
  if (video.preview) return make("video", { src: file(video, "previewFile"), muted: true, autoplay: true, loop: true });
  const strip = make("img", { alt: "", src: file(video, "strip") });
  const shape = poster.naturalWidth / poster.naturalHeight;
  strip.onload = () => {
    const tiles = Math.round((strip.naturalWidth + STRIP_GAP) / (STRIP_HEIGHT * shape + STRIP_GAP));
    if (video.strip || tiles < 2) return;
    strip.animate({ objectPosition: ["0", "100%"] }, { duration: TILE_MS * tiles, iterations: Infinity, easing: `steps(${tiles}, jump-none)` });
  };
  strip.style.cssText = `aspect-ratio:${shape};object-fit:cover;${shape > 16 / 9 ? "height" : "width"}:auto`;
  return strip;
}

function card(video) {
  const cut = video.name.lastIndexOf("/") + 1;
  const date = video.shot && new Date(1000 * video.shot).toLocaleDateString(undefined, { dateStyle: "medium" });
  const facts = video.count ? [clock(video.seconds), `${video.count} keyframe${video.count === 1 ? "" : "s"}`, date, video.camera] : [];
  const words = [
    make("span", { className: "name", title: video.name }, make("span", { className: "faint" }, video.name.slice(0, cut)), make("b", {}, video.name.slice(cut))),
    make("span", { className: "about faint" }, facts.filter(Boolean).join(" · ")),
    video.kind && make("span", { className: "why warn" }, make("b", {}, video.kind), `: ${video.reason}`),
  ];
  if (!video.count) return make("li", {}, make("div", {}, ...words));
  const isStrip = form.view.value === "strips";
  const image = make("img", { loading: "lazy", alt: "", src: file(video, isStrip ? "strip" : "cover") });
  const link = make("a", { href: file(video, "page") }, make("span", { className: "picture" }, image), ...words);
  if (!isStrip) {
    link.onmouseenter = link.onfocus = () => image.nextSibling ?? image.after(moving(video, image));
    link.onmouseleave = link.onblur = () => image.nextSibling?.remove();
  }
  return make("li", {}, link);
}

function more(count = PAGE) {
  list.append(...matches.slice(list.childElementCount, list.childElementCount + count).map(card));
  $("#more").hidden = list.childElementCount >= matches.length;
  if (list.childElementCount > PAGE) history.replaceState(list.childElementCount, ""); // so that Back finds as much of it
}

function tally(keys) {
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts].sort(([a], [b]) => collator.compare(a, b));
}

function draw() {
  const { q, folder, sort, view, only } = Object.fromEntries(new FormData(form));
  const words = plain(q).split(/\s+/).filter(Boolean);
  const text = (video) => (video.text ??= plain(`${video.name} ${video.camera ?? ""}`));
  const found = videos.filter((video) => video.name.startsWith(folder) && words.every((word) => text(video).includes(word)));
  const rank = (video) => (!video.count ? 2e15 : sort ? ranks[sort](video) || 1e15 : 0); // what has no storyboard comes last
  matches = found.filter((video) => !only || video.kind === only).sort((a, b) => rank(a) - rank(b));
  $("#count").textContent = matches.length < videos.length ? `${matches.length} of ${videos.length} videos` : "";
  for (const button of $$("#kinds button")) button.setAttribute("aria-pressed", button.value === only);
  list.className = view || "posters";
  list.replaceChildren();
  more(history.state ?? PAGE);
}

function follow() {
  const state = address.read();
  for (const field of form.elements) {
    field.value = state[field.name] ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  draw();
}

function change() {
  history.replaceState(null, "", address.of(Object.fromEntries(new FormData(form))));
  draw();
  scrollTo(0, 0);
}

const folders = tally(videos.flatMap(({ name }) => [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index + 1))));
for (const [folder, count] of folders) form.folder.append(make("option", { value: folder }, `${folder} (${count})`));
form.folder.hidden = !folders.length;
for (const [kind, count] of tally(troubles.map(([, [kind]]) => kind))) {
  const onclick = () => change((form.only.value = form.only.value === kind ? "" : kind));
  $("#kinds").append(make("button", { value: kind, onclick }, `${count.toLocaleString()} ${kind}`));
}
form.oninput = change;
form.onsubmit = (event) => event.preventDefault();
$("#more").onclick = () => more();
new IntersectionObserver(([entry]) => entry.isIntersecting && more(), { rootMargin: "1200px" }).observe($("#more"));
onhashchange = follow;
follow();
