// Names typed on the page, written as a shell, Python and a spreadsheet each need them.

const tidy = (name) => name.replace(/[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, " ").toWellFormed().trim();

// A name for each cluster, or null if none has one. One without a name goes by its number.
const completed = (typed) => (typed?.some(Boolean) ? typed.map((name, i) => name || `${i}`) : null);

const csvLine = (cells) => cells.map((cell) => (/[",]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(",");
const shellWord = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

function commandText({ head, tail, shell, has_names }, names) {
  if (!names || has_names) return head + tail;
  const literal = names.map((name) => JSON.stringify(name)).join(", ");
  return head + (shell ? ` --names ${shellWord(csvLine(names))}` : `.named([${literal}])`) + tail;
}

// As ProfileTable writes it: no heading repeats, and none is a formula.
function profileText({ header, body }, names, formula) {
  const heads = [];
  for (const head of header) {
    const stem = names ? head.replace(/cluster (\d+)$/, (_, i) => names[i]) : head;
    let name = stem;
    for (let n = 2; heads.includes(name); n++) name = `${stem}_${n}`;
    heads.push(name);
  }
  const text = `${csvLine(heads.map((head) => (RegExp(formula).test(head) ? `'${head}` : head)))}\n${body}`;
  return /[^\x00-\x7f]/.test(text) ? `\ufeff${text}` : text;
}

function saveText(text, name) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
