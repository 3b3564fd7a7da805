// Playing the source from a moment. Nothing is asked of the source until someone presses Play.
const video = $("dialog video");
const MOST_FETCHED = 500e6; // bytes, from a server that cannot send part of a file
const NOT_THERE = /Format error|^\d+:/; // in the words of Chromium, and of Firefox
let opening;

// Browsers disagree on whether a file's clock starts at 0. This gives what it reads at the video's start,
// or null if nothing is at the address.
function load(url) {
  return new Promise((resolve, reject) => {
    const lacking = () => reject(new Error(`this browser cannot play ${SOURCE.codec} in this kind of file`));
    video.onerror = () => (NOT_THERE.test(video.error.message) ? resolve(null) : lacking());
    video.onloadedmetadata = () => video.videoWidth || lacking();
    video.src = url;
    video.requestVideoFrameCallback((_, { mediaTime }) => resolve(mediaTime - SOURCE.firstFrame));
  });
}

// Without Range requests a browser cannot jump, except within a copy that it holds whole.
async function seekable(url) {
  if (url.protocol === "file:" || url.origin !== location.origin) return url;
  const response = await fetch(url, { headers: { Range: "bytes=0-0" } });
  if (response.status !== 200) return response.ok ? url : null;
  if (response.headers.get("Content-Length") < MOST_FETCHED) return URL.createObjectURL(await response.blob());
  response.body.cancel();
  throw new Error("this server does not answer Range requests, and the file is too large to fetch whole");
}

async function openSource() {
  for (const link of SOURCE.links) {
    const url = new URL(link, location);
    if (url.protocol === "file:" && location.protocol !== "file:") continue;
    if (url.origin === location.origin) url.search = `v=${SOURCE.version}`;
    const found = await seekable(url);
    const start = found && (await load(found));
    if (start !== null) return start;
  }
  throw new Error("it has been moved, or cannot be reached from this page");
}

async function seekInSource(time) {
  // A millisecond more, so that rounding cannot show the frame before.
  const target = (await (opening ??= openSource())) + time + 0.001;
  if (!video.seekable.length || video.seekable.end(video.seekable.length - 1) < Math.min(target, video.duration - 1)) {
    throw new Error("the browser cannot jump in it, since the file has no index or its server answers no Range requests");
  }
  video.currentTime = target;
}

// It gives what the viewer should know of what is played. Only vsum browse makes clips.
async function seek(time) {
  try {
    await seekInSource(time);
    return "";
  } catch (error) {
    opening = undefined;
    if (!SOURCE.clips || (await load(`${SOURCE.clips}?t=${time}`)) === null) throw error;
    return `This is a short, silent clip: ${error.message}.`;
  }
}
