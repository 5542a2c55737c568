// The file's end of the page. The state lives in the URL, so that Back, a reload and a link all keep it.

const page = await unpack(document.getElementById("data").textContent);

function fromUrl() {
  const given = new URLSearchParams(location.hash.slice(1));
  const names = { ...page.names };
  for (const [key, { colours }] of Object.entries(page.clusters)) {
    const typed = given.getAll(`name${key}`).map(tidy);
    if (typed.length === colours?.length) names[key] = typed;
  }
  const value = (name) => given.get(name) ?? page.start[name];
  return { mode: value("mode"), rule: value("rule"), max_k: Number(value("max_k")), k: Number(value("k")), names };
}

function toUrl({ mode, rule, max_k, k, names }) {
  const given = new URLSearchParams({ mode, rule, max_k, ...(mode === "manual" && { k }) });
  for (const [key, typed] of Object.entries(names)) for (const name of typed) given.append(`name${key}`, name);
  try {
    history.replaceState(null, "", `#${given}`);
  } catch {
    // A preview's frame has no URL of its own to write to.
  }
}

const show = mount(document.querySelector("article"), page, toUrl);
show(fromUrl());
addEventListener("hashchange", () => show(fromUrl()));
