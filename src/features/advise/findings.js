// Adds the findings, the working set and field layouts to the profile's page. advice_page.cpp makes the data.
const advice = data.addition;
const drawnLines = 24;

function findingBlock(finding, open) {
  const gains = element('span', 'gains',
      finding.inputs ? element('span', finding.holds_on_all ? 'badge' : 'badge wary',
                               finding.holds_on_all ? 'on all inputs' : 'not on all inputs') : '',
      element('span', 'badge good', 'loop ', element('b', '', finding.loop_gain)),
      element('span', 'badge', 'whole run ', element('b', '', finding.range)));
  const block = element('details', 'finding',
      element('summary', '', element('span', 'soft', `#${finding.rank} `), finding.action, gains),
      finding.reason ? element('p', '', finding.reason) : '',
      element('div', 'sketch', ...finding.sketch.map(part => element('pre', '', part))),
      element('p', '', `${finding.prediction} ${finding.inputs}`),
      finding.check ? element('p', 'note', finding.check) : '');
  block.open = open;
  return block;
}

function link(text, action) {
  const onclick = event => {
    event.preventDefault();
    action();
  };
  return Object.assign(element('a', '', text), {href: '#', onclick});
}

function traversalCard(index) {
  const traversal = advice.traversals[index];
  const {doubt} = advice.sites[traversal.site];
  const evidence = element('p', '', traversal.evidence, ' ',
                           link('Layout', () => byId(`site-${traversal.site}`).scrollIntoView()));
  if (traversal.signatures.length) {
    evidence.append(' · ', link('Signatures', () => goToSignatures(traversal.signatures)));
  }
  const marks = traversal.marks.flatMap(mark => [
    element('span', 'soft', mark.role), codeName(mark, 'clip'), element('code', 'clip', mark.source)]);
  const findings = advice.findings.filter(it => it.traversal === index);
  return element('div', 'card traversal', element('h3', '', traversal.headline), evidence,
                 doubt ? element('p', 'note', doubt) : '', element('div', 'marks', ...marks),
                 ...findings.map((it, place) => findingBlock(it, place === 0)));
}

function showFindings(parent) {
  parent.append(element('p', '', advice.finding_count === 0 ? advice.verdict :
      'Best first. Gains are predictions, for the loop and for the whole run.'));
  const advised = new Set(advice.findings.map(it => it.traversal));
  parent.append(...[...advised].map(traversalCard));
  const unlisted = advice.finding_count - advice.findings.length;
  if (unlisted) parent.append(element('p', '', `--top left out ${unlisted} more.`));

  if (advice.diagnosis.length) {
    parent.append(element('div', 'card traversal', ...advice.diagnosis.map(it => element('p', '', it))));
  }

  const addFolded = (title, count, ...content) => {
    if (count === 0) return;
    parent.append(element('details', '', element('summary', '', `${title} (${count})`), ...content));
  };
  const others = [...advice.traversals.keys()].filter(index => !advised.has(index));
  addFolded('Other traversals', others.length, ...others.map(traversalCard));
  addFolded('Tried, but too little gain or no better than a finding', advice.rejected.length,
            element('div', 'card', table(
      '<<>>', ['Loop at', 'Change', 'Loop', 'Run'], advice.rejected.map(
          it => [advice.traversals[it.traversal].place, it.action, it.loop_gain, it.run_gain]))));
}

// The part of a field that lies in the cache line at `start`.
function fieldBlock(field, start, most) {
  const from = Math.max(field.offset, start) - start;
  const bytes = Math.min(field.offset + field.size - start, advice.line_bytes) - from;
  const narrow = bytes < 3;
  const block = element('div', `field${field.references ? '' : ' cold'}${narrow ? ' narrow' : ''}`,
                        element('div', '', field.name),
                        field.references && !narrow ? compact(field.references) : '');
  block.style.left = `${percentOf(from, advice.line_bytes)}%`;
  block.style.width = `${percentOf(bytes, advice.line_bytes)}%`;
  if (field.references) {
    const heat = field.references / most;
    block.style.background = `hsl(${46 - 34 * heat}, 95%, ${94 - 32 * heat ** 0.7}%)`;
  }
  return titled(block, `${field.declaration || field.name}\n${field.size} bytes at ${field.offset}\n` +
                       `${grouped(field.references)} references`);
}
const compact = new Intl.NumberFormat('en', {notation: 'compact'}).format;

// The starts of the lines to draw: all of a small type's, or else those of its hottest fields.
function linesToDraw(site, hottestFirst) {
  const count = Math.ceil(site.size / advice.line_bytes);
  const lines = count <= drawnLines ? Array(count).keys() :
      new Set(hottestFirst.map(field => Math.floor(field.offset / advice.line_bytes)));
  return [...lines].slice(0, drawnLines).sort((a, b) => a - b).map(line => line * advice.line_bytes);
}

function layoutRows(site) {
  const hottestFirst = site.fields.slice().sort((a, b) => b.references - a.references);
  const rows = [];
  let end = 0;
  const skipTo = start => {
    if (start > end) rows.push(element('div', 'skipped', `⋮ ${grouped(start - end)} bytes`));
  };
  for (const start of linesToDraw(site, hottestFirst)) {
    skipTo(start);
    end = start + advice.line_bytes;
    const fields = site.fields.filter(it => it.offset < end && it.offset + it.size > start);
    const beyond = element('div', 'beyond');
    beyond.style.width = `${percentOf(Math.max(end - site.size, 0), advice.line_bytes)}%`;
    rows.push(element('div', 'line', element('code', '', start), element('div', 'bytes', beyond,
        ...fields.map(field => fieldBlock(field, start, hottestFirst[0].references)))));
  }
  skipTo(site.size);
  const used = hottestFirst.filter(it => it.references).slice(0, 12);
  return [...rows, element('p', 'used', used.map(it => `${it.name} ${compact(it.references)}`).join(' · '))];
}

function siteCard(site, index) {
  const card = element('div', 'card',
      element('h3', '', `${site.type || 'Unsure type'}, ${grouped(site.size)} bytes`),
      element('p', '', `${site.objects} · ${data.origins[site.origin].name} · ` +
                       `${fixed(100 * site.stall_share)}% of stall time`),
      site.doubt ? element('p', '', site.doubt) : '', ...(site.fields.length ? layoutRows(site) : []));
  card.id = `site-${index}`;
  return card;
}

function byteSize(bytes) {
  const unit = Math.floor(Math.log2(bytes) / 10);
  return `${Number((bytes / 1024 ** unit).toFixed(1))} ${['B', 'KiB', 'MiB', 'GiB'][unit]}`;
}

function showWorkingSet(parent) {
  const curve = (label, points, index) => ({
    label, data: points, borderColor: palette[index], backgroundColor: palette[index], pointRadius: 2,
    borderWidth: index === 0 ? 3 : 1.5});
  const sites = advice.sites.slice(0, palette.length - 1).map(
      (site, index) => curve(`${site.type ? `${site.type.slice(0, 40)}, ` : ''}${site.place}`, site.working_set, index + 1));
  const sizes = advice.working_set.map(point => point.x);
  const markCaches = ({ctx, chartArea, scales}) => {
    ctx.save();
    ctx.fillStyle = Chart.defaults.color;
    advice.cache_bytes.forEach((bytes, level) => {
      const x = scales.x.getPixelForValue(bytes);
      if (x < chartArea.left || x > chartArea.right) return;
      ctx.fillRect(x, chartArea.top, 1, chartArea.height);
      ctx.fillText(`L${level + 1}`, x + 4, chartArea.top + 10);
    });
    ctx.restore();
  };
  addChart(parent, 'Misses by cache size', {
    type: 'line',
    data: {datasets: [curve('The whole run', advice.working_set, 0), ...sites]},
    plugins: [{id: 'caches', beforeDatasetsDraw: markCaches}],
    options: {scales: {
      x: {type: 'logarithmic', min: sizes[0], max: sizes.at(-1), title: {display: true, text: 'Cache size'},
          afterBuildTicks: axis => { axis.ticks = sizes.map(value => ({value})); }, ticks: {callback: byteSize}},
      y: {min: 0, title: {display: true, text: '% of its references that miss'}}}}});
}

addTotal([`${fixed(advice.stall_percent, 0)}%`, 'of memory time is stalls']);
byId('findings').querySelector('p').remove();
showFindings(byId('findings'));
const layouts = element('div', '',
    element('p', '', `Each row is a cache line of ${advice.line_bytes} bytes, if the object starts on ` +
                     'one. The deeper a field’s colour, the more references it gets.'),
    ...advice.sites.map(siteCard));
byId('origins').before(Object.assign(layouts, {id: 'layouts'}));
if (advice.working_set.length) {
  const workingSet = element('section', '', element('h2', '', 'Working set'),
      element('p', '', 'A curve falls where the cache becomes large enough for that data. ' +
                       (advice.is_in_bursts ?
                         'The run was seen in bursts, so what still misses at the right end may have been used between them.' :
                         'What still misses at its right end is touched for the first time.')));
  byId('findings').after(Object.assign(workingSet, {id: 'working-set'}));
  document.querySelector('nav a[href="#findings"]').after(
      Object.assign(element('a', '', 'Working set'), {href: '#working-set'}));
  showWorkingSet(workingSet);
}
