const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

// A page's state is in its address, after the #, so that it can be linked to and Back finds it again.
const address = {
  read: () => Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
  of(state) {
    const pairs = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
    return location.href.split("#")[0] + (pairs.size ? `#${pairs}` : "");
  },
};
