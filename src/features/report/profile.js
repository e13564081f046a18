// Shows a profile. In `data`, a signature is [heat, streams, instructions, touches] and a touch is
// [origin, heat], with indices into `data.instructions` and `data.origins`.
const numberFormat = new Intl.NumberFormat('en', {maximumFractionDigits: 0});
const grouped = number => numberFormat.format(number);
const percentOf = (part, whole) => whole ? 100 * part / whole : 0;
const pageRows = 15;

const titled = (made, title) => Object.assign(made, {title});
const addTotal = ([figure, noun]) => byId('totals').append(element('div', '', element('b', '', figure), noun));

// A share of all references, on a bar that is full at `most`.
function shareBar(heat, most) {
  const bar = element('div', 'share', `${fixed(percentOf(heat, data.references), 2)}%`);
  bar.style.setProperty('--share', `${percentOf(heat, most)}%`);
  return bar;
}

const codeName = (code, className = '') => titled(
    element('div', className, code.name, ' ', element('span', 'soft', code.place)),
    `${code.name}\n${code.path}`.trim());

function showHeader() {
  byId('title').textContent = document.title;
  byId('commands').append(...data.commands.map(text => titled(element('code', 'clip', text), text)));
  const totals = [
    [grouped(data.references), 'references'],
    [`${fixed(percentOf(data.hot_references, data.references))}%`, 'in hot streams'],
    [grouped(data.stream_count), 'hot streams'], [grouped(data.signature_count), 'signatures'],
    [grouped(data.allocations), 'allocations'],
    [grouped(data.threads), data.threads === 1 ? 'thread' : 'threads']];
  if (data.loops) totals.unshift([data.loops.stall, 'modelled stall']);
  totals.forEach(addTotal);
  byId('notes').append(...data.notes.map(note => element('p', 'note', note)));
}

const signatures = data.signatures.map(
    ([heat, streams, pcs, touches], index) => ({rank: index + 1, heat, streams, pcs, touches}));

const pcCounts = new Uint32Array(data.instructions.length);

// The instruction that occurs most often in a signature, which the table shows for it.
function mainCode(signature) {
  if (signature.main === undefined) {
    let most = 0;
    for (const pc of signature.pcs) {
      if (++pcCounts[pc] <= most) continue;
      most = pcCounts[pc];
      signature.main = pc;
    }
    for (const pc of signature.pcs) pcCounts[pc] = 0;
  }
  return data.instructions[signature.main];
}
const mainOrigin = ({touches}) => touches.length ? data.origins[touches[0][0]].name : '';

// The columns of the table of signatures. `first` is the sort direction after the first click.
const columns = [
  {name: 'rank', title: '#', width: '4.5em', first: 1, key: it => it.rank, number: true},
  {name: 'heat', title: 'Heat', width: '7em', first: -1, key: it => it.heat, number: true},
  {name: 'length', title: 'Length', width: '6em', first: -1, key: it => it.pcs.length, number: true},
  {name: 'streams', title: 'Streams', width: '6.5em', first: -1, key: it => it.streams, number: true},
  {name: 'code', title: 'Main code', width: 'auto', first: 1,
   key: it => mainCode(it).name + mainCode(it).place},
  {name: 'site', title: 'Main site', width: '24%', first: 1, key: mainOrigin}];

// The URL's fragment can set the view, as in #filter=list.cpp&sort=length
const wanted = new URLSearchParams(location.hash.slice(1));
const view = {column: columns.find(it => it.name === wanted.get('sort')) ?? columns[1],
              start: 0, sorted: signatures, rows: signatures};
view.direction = view.column.first;

// Cuts a signature's instructions into runs that repeat, and those between them.
function foldLoops(pcs) {
  const runs = [];
  for (let at = 0; at < pcs.length;) {
    let best = {period: 1, turns: 1};
    for (let period = 1; at + 2 * period <= pcs.length; ++period) {
      let end = at + period;
      while (end < pcs.length && pcs[end] === pcs[end - period]) ++end;
      const turns = Math.floor((end - at) / period);
      if (turns > 1 && turns * period > best.turns * best.period) best = {period, turns};
    }
    if (best.turns === 1 && runs.at(-1)?.turns === 1) {
      runs.at(-1).pcs.push(pcs[at]);
    } else {
      runs.push({turns: best.turns, pcs: pcs.slice(at, at + best.period)});
    }
    at += best.period * best.turns;
  }
  return runs;
}

// The table rows of one run. Neighbours on the same source line share a row.
function stepRows({turns, pcs}) {
  const steps = [];
  for (const code of pcs.map(pc => data.instructions[pc])) {
    const last = steps.at(-1);
    if (last && ['name', 'place', 'library'].every(key => last.code[key] === code[key])) {
      ++last.count;
    } else {
      steps.push({code, count: 1});
    }
  }
  return steps.map(({code, count}, index) => {
    const name = codeName(code);
    if (count > 1) name.append(element('span', 'soft', ` (${count} references)`));
    return element('tr', turns > 1 ? 'turns' : '',
        element('td', 'number', turns > 1 && index === 0 ? `${turns}x` : ''),
        element('td', '', name, code.library ? element('div', 'soft clip', `in ${code.library}`) : ''),
        element('td', '', element('code', '', code.source)));
  });
}

function toggleSteps(row, signature) {
  const open = row.getAttribute('aria-expanded') !== 'true';
  row.setAttribute('aria-expanded', open);
  if (!open) return row.nextSibling.remove();
  const touches = signature.touches.map(([origin, heat]) => element('tr', '',
      element('td', 'number', `${fixed(percentOf(heat, signature.heat), 0)}%`),
      element('td', '', data.origins[origin].name)));
  const cell = element('td', '', element('table', '', ...foldLoops(signature.pcs).flatMap(stepRows)),
                       element('div', 'soft', `Heat ${grouped(signature.heat)}, on:`),
                       element('table', '', ...touches));
  cell.colSpan = columns.length;
  row.after(element('tr', 'steps', cell));
}

function signatureRow(signature) {
  const code = mainCode(signature);
  const figures = [signature.rank, shareBar(signature.heat, signatures[0].heat),
                   signature.pcs.length, grouped(signature.streams)];
  const row = element('tr', 'signature', ...figures.map(it => element('td', 'number', it)),
      element('td', 'clip', codeName(code, 'clip'), element('code', '', code.source)),
      titled(element('td', 'clip', mainOrigin(signature)), mainOrigin(signature)));
  row.tabIndex = 0;
  row.onclick = () => toggleSteps(row, signature);
  row.onkeydown = event => {
    if (event.key === 'Enter') row.click();
  };
  return row;
}

// Only one page of rows is ever in the document, which keeps any profile quick.
function showRows(start) {
  view.start = start;
  const end = Math.min(start + pageRows, view.rows.length);
  const rows = view.rows.slice(start, end).map(signatureRow);
  byId('signature-table').tBodies[0].replaceChildren(...rows);
  if (view.rows.length === 1) rows[0].click();
  const heat = view.rows.reduce((sum, it) => sum + it.heat, 0);
  byId('matches').textContent = end === 0 ? 'No signatures' :
      `${grouped(start + 1)}–${grouped(end)} of ${grouped(view.rows.length)}, ` +
      `with ${fixed(percentOf(heat, data.references))}% of references`;
  byId('previous').disabled = start === 0;
  byId('next').disabled = end === view.rows.length;
}

const codeTexts = data.instructions.map(code => Object.values(code).join('\n').toLowerCase());

// Keeps the signatures that match every word of the filter, and one of its #ranks if it has any.
function filterRows() {
  const words = byId('filter').value.toLowerCase().split(/\s+/).filter(word => word);
  const isRank = word => /^#\d+$/.test(word);
  const ranks = new Set(words.filter(isRank).map(word => Number(word.slice(1))));
  view.rows = ranks.size ? view.sorted.filter(it => ranks.has(it.rank)) : view.sorted;
  for (const word of words.filter(it => !isRank(it))) {
    const inCode = codeTexts.map(text => text.includes(word));
    const inOrigin = data.origins.map(origin => origin.name.toLowerCase().includes(word));
    view.rows = view.rows.filter(
        it => it.pcs.some(pc => inCode[pc]) || it.touches.some(touch => inOrigin[touch[0]]));
  }
  showRows(0);
}

function sortRows() {
  const keys = signatures.map(view.column.key);
  view.sorted = signatures.slice().sort((a, b) => {
    const first = keys[a.rank - 1], second = keys[b.rank - 1];
    return first === second ? 0 : first < second ? -view.direction : view.direction;
  });
  for (const column of columns) column.heading.removeAttribute('aria-sort');
  view.column.heading.setAttribute('aria-sort', view.direction > 0 ? 'ascending' : 'descending');
  filterRows();
}

function goToSignatures(indices) {
  byId('filter').value = indices.map(index => `#${index + 1}`).join(' ');
  filterRows();
  byId('signatures').scrollIntoView();
}

function showSignatures() {
  for (const column of columns) {
    column.heading = element('th', column.number ? 'number' : '', button(column.title, () => {
      view.direction = view.column === column ? -view.direction : column.first;
      view.column = column;
      sortRows();
    }));
    column.heading.style.width = column.width;
  }
  byId('signature-table').tHead.append(element('tr', '', ...columns.map(it => it.heading)));
  byId('filter').value = wanted.get('filter') ?? '';
  byId('filter').oninput = filterRows;
  byId('previous').onclick = () => showRows(view.start - pageRows);
  byId('next').onclick = () => showRows(view.start + pageRows);
  sortRows();
}

function showLoops(limit) {
  byId('loops').hidden = byId('to-loops').hidden = !data.loops;
  if (!data.loops) return;
  const {alignments, headings, rows, machine} = data.loops;
  byId('machine').textContent = machine;
  const cellsOf = ({cells, data: sites, signatures: own}) => [
    ...cells.slice(0, -1),
    element('div', '', cells.at(-1), ...sites.map(site => element('div', 'soft', site))),
    own.length ? button(grouped(own.length), () => goToSignatures(own)) : ''];
  byId('loop-table').replaceChildren(
      table(`${alignments}>`, [...headings, 'Signatures'], rows.slice(0, limit).map(cellsOf)),
      limit < rows.length ? button('Show more', () => showLoops(rows.length)) : '');
}

function showOrigins(limit) {
  const origins = data.origins.filter(it => it.heat > 0).sort((a, b) => b.heat - a.heat);
  const rows = origins.slice(0, limit).map(it => [
    it.name, shareBar(it.heat, origins[0].heat), it.allocations ? grouped(it.allocations) : '', it.bytes]);
  byId('origins').hidden = rows.length === 0;
  byId('origins').replaceChildren(
      table('<>>>', ['Site', 'Heat', 'Allocations', 'Allocated'], rows),
      rows.length < origins.length ? button(`Show all ${grouped(origins.length)}`, () => showOrigins()) : '');
}

function showShares() {
  byId('shares').hidden = data.shares.length === 0;
  byId('shares').append(...data.shares.map(
      ({alignments, rows}) => element('div', 'card', table(alignments, rows[0], rows.slice(1)))));
}

function showFlow() {
  const graph = byId('graph');
  if (!data.flow.svg) return graph.append(data.flow.problem);
  const drawing = new DOMParser().parseFromString(data.flow.svg, 'image/svg+xml').documentElement;
  for (const title of drawing.querySelectorAll('title')) {
    const node = /^n(\d+)$/.exec(title.textContent);
    if (node) title.parentNode.onclick = () => goToSignatures([Number(node[1])]);
    title.remove();
  }
  const zoom = button('Full size', () => zoom.setAttribute('aria-pressed', graph.classList.toggle('full')));
  graph.append(zoom, drawing);
}

function showCharts() {
  const points = pairs => pairs.map(([x, heat]) => ({x, y: percentOf(heat, data.references)}));
  const options = (x, text, most) => ({
    plugins: {legend: {display: false}},
    interaction: {mode: 'nearest', axis: 'x', intersect: false},
    scales: {x: {...x, title: {display: true, text}},
             y: {min: 0, max: most, title: {display: true, text: 'References (%)'}}}});
  addChart(byId('charts'), 'References by stream length', {
    type: 'bar',
    data: {datasets: [{data: points(data.heat_by_length), backgroundColor: palette[0], maxBarThickness: 24}]},
    options: options({type: 'linear', min: 0, offset: false, grid: {display: false}, ticks: {precision: 0}},
                     'Stream length')});
  addChart(byId('charts'), 'References that the hottest signatures cover', {
    type: 'line',
    data: {datasets: [{data: points(data.heat_by_rank), borderColor: palette[0], pointRadius: 1}]},
    options: options({type: 'logarithmic', min: 1, ticks: {
      maxRotation: 0, autoSkip: false, callback: rank => /^10*$/.test(rank) ? grouped(rank) : ''}},
                     'Signatures', 100)});
}

showHeader();
showLoops(8);
showSignatures();
showOrigins(10);
showShares();
showFlow();
showCharts();
