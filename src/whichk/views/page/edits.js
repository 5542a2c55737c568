// Merging and dividing, which only the widget can do. `send` asks Python for an edit.

// Returns a function that gives the cards their buttons, to be called whenever the page has changed.
function makeEditor(article, words, send) {
  let first; // of the two clusters to merge

  function merge(number) {
    if (first !== undefined && first !== number) send(["merge", first, number]);
    first = first === undefined ? number : undefined;
    relabel();
  }

  function relabel() {
    for (const button of article.querySelectorAll(".merge")) {
      const own = Number(button.dataset.number) === first;
      button.textContent = first === undefined ? words.merge : own ? words.cancel : say(words.merge_with, { number: first });
      button.classList.toggle("offered", first !== undefined && !own);
    }
  }

  const tools = (number, alone) =>
    html(
      "div",
      { class: "tools", role: "group", "aria-label": say(words.tools, { number }) },
      !alone && html("button", { type: "button", class: "merge", "data-number": number, onclick: () => merge(number) }),
      html("button", { type: "button", onclick: () => send(["divide", number]) }, words.divide),
    );

  article.addEventListener("click", ({ target }) => target.matches(".undo") && send(["undo"]));
  article.addEventListener("keydown", ({ key }) => key === "Escape" && first !== undefined && merge(first));
  return () => {
    const fresh = [...article.querySelectorAll(".card:not(:has(.tools))")];
    if (fresh.length) first = undefined;
    for (const card of fresh) card.append(tools(Number(card.dataset.cluster), fresh.length === 1));
    relabel();
  };
}
