// What vsum browse adds to a static page: a search box, a link to the copies, "more like this", and playback.
{
  const bar = Object.assign(document.createElement("form"), { action: "/search", className: "finder", role: "search" });
  bar.style.cssText = "display:flex;align-items:center;gap:10px;margin-top:12px"; // an older page has no style for it
  bar.innerHTML = `<input style="flex:1;min-width:0" name="q" type="search" placeholder="Find a moment, as in: a red car" aria-label="Find a moment" required>
    <button>Search</button> <a href="/copies">Copies</a>`;
  document.querySelector("header").append(bar);
}
if (typeof SOURCE !== "undefined") {
  const name = location.pathname.split("/").slice(2, -1).join("/");
  Object.assign(SOURCE, { links: [`/source/${name}`], clips: `/clip/${name}` });
  const onclick = () => location.assign(`/search?${new URLSearchParams({ like: `videos/${SOURCE.name}/${current.image}` })}`);
  $("#close").before(make("button", { id: "like", onclick }, "More like this"));
}
