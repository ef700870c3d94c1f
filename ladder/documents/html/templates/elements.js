// Children are appended as nodes, so text never becomes markup.
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

const byId = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(byId(id).textContent);
const spoken = (status) => status.replaceAll("_", " ");
const badge = (status) =>
  element("span", { class: `badge ${status}` }, spoken(status).toUpperCase());
const searchable = (...texts) => texts.flat(Infinity).join(" ").toLowerCase().replace(/\s+/g, " ");
