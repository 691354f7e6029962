// All that hosts say reaches the page through element, whose strings become text nodes.
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

export const row = (...cells) => element("tr", "", ...cells.map((cell) => element("td", "", ...[cell].flat())));

export const quiet = (text) => element("span", "quiet", text);

export function jobLink(id, text) {
  const link = element("a", "", text);
  link.href = "#" + encodeURIComponent(id);
  return link;
}

export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });

// A job's ID is its start, in UTC.
export const startOf = (id) => when(id.replace(/^(....)(..)(..)(..)(..)(..).*/, "$1-$2-$3T$4:$5:$6Z"));
