const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}

// A page's state is in its address, after the #, so that it can be linked to and Back finds it again.
const address = {
  read: () => Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
  of(state) {
    const pairs = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
    return location.href.split("#")[0] + (pairs.size ? `#${pairs}` : "");
  },
};
