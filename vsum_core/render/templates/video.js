const $ = (selector) => document.querySelector(selector);
const links = [...document.querySelectorAll(".frames a")];
const [dialog, still, video, timeline] = ["dialog", "dialog img", "video", "#timeline"].map($);
let current = 0;

function show(number) {
  current = (number + links.length) % links.length;
  video.pause();
  video.hidden = true;
  still.hidden = false;
  still.src = links[current].href;
  still.alt = $("output").textContent = links[current].querySelector("img").alt;
  // The source is not touched until someone asks for a frame, and Play appears only if it can be played.
  if (video.dataset.source && !video.src) video.src = video.dataset.source;
  if (!dialog.open) dialog.showModal();
}

function light(number) {
  timeline.classList.toggle("lit", number !== undefined);
  for (const span of timeline.children) span.classList.toggle("lit", span.dataset.number === number);
}

for (const element of document.querySelectorAll("[data-number]")) {
  element.onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(Number(element.dataset.number));
  };
  element.onmouseenter = element.onfocus = () => light(element.dataset.number);
  element.onmouseleave = element.onblur = () => light();
}
video.onloadedmetadata = () => ($("#play").hidden = !video.videoWidth);
$("#play").onclick = () => {
  still.hidden = true;
  video.hidden = false;
  video.currentTime = Number(links[current].dataset.time);
  video.play().catch(() => {}); // it is rejected when the dialog closes first
};
$("#previous").onclick = () => show(current - 1);
$("#next").onclick = () => show(current + 1);
$("#close").onclick = () => dialog.close();
dialog.onclose = () => {
  video.pause();
  links[current].focus();
};
dialog.onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && event.target !== video) show(current + step);
};
