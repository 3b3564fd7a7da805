const links = $$(".frames a");
const [dialog, still, timeline, play] = ["dialog", "dialog img", "#timeline", "#play"].map($);
const PLAY = "▶ Play from here";
let current; // the moment that is open

// A keyframe, or any moment with a picture of its own, as a search leads to.
function asked() {
  const { keyframe, at, image } = address.read();
  const link = links[keyframe - 1];
  if (link) return { number: Number(keyframe), time: Number(link.dataset.time), image: link.getAttribute("href"), words: link.querySelector("img").alt };
  if (!(at >= 0 && /^views\/[\w-]+\.jpg$/.test(image))) return undefined;
  return { number: links.filter((each) => Number(each.dataset.time) <= at).length + 0.5, time: Number(at), image, words: `At ${clock(at)}` };
}

function follow() {
  const before = current;
  video.pause();
  if (!(current = asked())) {
    dialog.close();
    return links[before?.number - 1]?.focus();
  }
  [video.inert, still.hidden, still.src, play.textContent, $("#trouble").textContent] = [true, false, current.image, PLAY, ""];
  still.alt = $("output").textContent = current.words;
  if (!dialog.open) dialog.showModal();
}

// Opening the viewer is one step of history, however many keyframes are then looked at.
function show(number) {
  const url = address.of({ keyframe: ((number - 1 + links.length) % links.length) + 1 });
  if (current) history.replaceState(history.state, "", url);
  else history.pushState("opened here", "", url);
  follow();
}

const step = (by) => show(by > 0 ? Math.floor(current.number) + 1 : Math.ceil(current.number) - 1);

function leave() {
  if (history.state) return history.back();
  history.replaceState(null, "", address.of({}));
  follow();
}

async function playOrPause() {
  if (!still.hidden) {
    const moment = current;
    play.textContent = "Loading…";
    try {
      $("#trouble").textContent = await seek(moment.time);
    } catch (error) {
      $("#trouble").textContent = `The video cannot be played: ${error.message}. It was at ${SOURCE.place}`;
      play.textContent = PLAY;
      return;
    }
    if (moment !== current) return;
    [video.inert, still.hidden] = [false, true];
  }
  if (video.paused) video.play().catch(() => {}); // it is rejected when the viewer closes first
  else video.pause();
}

function light(number) {
  for (const tile of timeline.children) tile.classList.toggle("dim", Boolean(number) && tile.dataset.number !== number);
  const tile = timeline.querySelector(`[data-number="${number}"]`);
  if (tile && !timeline.matches(":hover")) timeline.scrollTo({ left: tile.offsetLeft - timeline.clientWidth / 2, behavior: "smooth" });
}

// remarks.js calls this with what the latest runs found, which a page cannot know when it is written.
function remark(troubles, copies) {
  for (const [, other, url, words] of copies.filter(([name]) => name === SOURCE.name)) {
    $("#copies").append(make("li", {}, make("a", { href: `${VIDEOS}/${url}/index.html` }, other), ` is ${words}`));
  }
  const [kind, reason] = new Map(troubles).get(SOURCE.name) ?? [];
  Object.assign($("#remark"), { hidden: !kind, textContent: kind ? `${kind[0].toUpperCase()}${kind.slice(1)}: ${reason}.` : "" });
}

for (const element of $$("[data-number]")) {
  element.onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(Number(element.dataset.number));
  };
  element.onmouseenter = () => light(element.dataset.number);
  element.onfocus = () => element.matches(":focus-visible") && light(element.dataset.number);
  element.onmouseleave = element.onblur = () => light();
}
video.onplay = video.onpause = () => still.hidden && (play.textContent = video.paused ? "▶ Play" : "Pause");
play.onclick = playOrPause;
$("#previous").onclick = () => step(-1);
$("#next").onclick = () => step(1);
$("#close").onclick = leave;
dialog.onclose = () => current && !dialog.open && leave();
dialog.onkeydown = (event) => {
  if (event.target === video || event.altKey || event.metaKey) return;
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by) step(by);
  if (event.key === " " && still.hidden) {
    event.preventDefault();
    playOrPause();
  }
};
dialog.onkeyup = (event) => !(event.key === " " && still.hidden); // false keeps Firefox from pressing the button too
onhashchange = follow;
follow();
document.head.append(make("script", { src: `${REMARKS}?at=${Date.now()}` }));
