// Shows a difference. Each table has `rows`, of which the first has the headings, and `changes`.
const shownRows = 15;

// The change on a bar that is full at `most`: orange if it got worse, and blue if better.
function changeBar(text, change, most) {
  const bar = element('div', '', text);
  const width = `${100 * Math.abs(change) / most}%`;
  const colour = `${change > 0 ? palette[5] : palette[0]}40`;
  bar.style.background = `linear-gradient(to left, ${colour} ${width}, transparent ${width})`;
  return bar;
}

function changeCard({alignments, rows: [headings, ...rows], changes}) {
  const most = changes.reduce((largest, it) => Math.max(largest, Math.abs(it)), 1);
  const card = element('div', 'card');
  const show = count => card.replaceChildren(
      table(alignments, headings, rows.slice(0, count).map(
          ([change, ...rest], index) => [changeBar(change, changes[index], most), ...rest])),
      count < rows.length ? button(`Show all ${rows.length}`, () => show(rows.length)) : '');
  show(shownRows);
  return card;
}

document.body.append(
    element('h1', '', data.headline), element('p', '', `${document.title}. ${data.background.join(' ')}`),
    ...data.notes.map(note => element('p', 'card alert', note)),
    element('div', 'card', table(data.totals.alignments, data.totals.rows[0], data.totals.rows.slice(1))),
    ...data.tables.flatMap(it => [element('h2', '', it.title), changeCard(it)]));
