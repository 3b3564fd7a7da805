const links = $$(".frames a");
const [dialog, still, timeline, play] = ["dialog", "dialog img", "#timeline", "#play"].map($);
const PLAY = "▶ Play from here";
let current; // the number of the keyframe that is open

function follow() {
  const link = links[Number(address.read().keyframe) - 1];
  video.pause();
  if (!link) {
    dialog.close();
    links[current - 1]?.focus();
    current = undefined;
    return;
  }
  current = Number(link.dataset.number);
  [video.inert, still.hidden, still.src, play.textContent, $("#trouble").textContent] = [true, false, link.href, PLAY, ""];
  still.alt = $("output").textContent = link.querySelector("img").alt;
  if (!dialog.open) dialog.showModal();
}

// Opening the viewer is one step of history, however many keyframes are then looked at.
function show(number) {
  const url = address.of({ keyframe: ((number - 1 + links.length) % links.length) + 1 });
  if (current) history.replaceState(history.state, "", url);
  else history.pushState("opened here", "", url);
  follow();
}

function leave() {
  if (history.state) return history.back();
  history.replaceState(null, "", address.of({}));
  follow();
}

async function playOrPause() {
  if (!still.hidden) {
    const number = current;
    play.textContent = "Loading…";
    try {
      await seek(Number(links[number - 1].dataset.time));
    } catch (error) {
      $("#trouble").textContent = `The video cannot be played: ${error.message}. It was at ${SOURCE.place}`;
      play.textContent = PLAY;
      return;
    }
    if (number !== current) return;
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

// remarks.js calls this with what the latest runs found amiss, which a page cannot know when it is written.
function remark(troubles) {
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
$("#previous").onclick = () => show(current - 1);
$("#next").onclick = () => show(current + 1);
$("#close").onclick = leave;
dialog.onclose = () => current && !dialog.open && leave();
dialog.onkeydown = (event) => {
  if (event.target === video || event.altKey || event.metaKey) return;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step) show(current + step);
  if (event.key === " " && still.hidden) {
    event.preventDefault();
    playOrPause();
  }
};
dialog.onkeyup = (event) => !(event.key === " " && still.hidden); // false keeps Firefox from pressing the button too
onhashchange = follow;
follow();
document.head.append(make("script", { src: `${REMARKS}?at=${Date.now()}` }));
