// Makes node optimise, deoptimise and collect. With an argument, two workers do it.
const { Worker, isMainThread, parentPort } = require('worker_threads');

function work() {
  const length = (point) => Math.abs(point.x) + Math.abs(point.y);
  let sum = 0;
  for (let round = 0; round < 20; ++round) {
    const points = [];
    for (let i = 0; i < 10000; ++i) {
      points.push(round < 10 ? { x: i, y: -round } : { y: i / 4, name: `p${i}`, x: round });
    }
    for (const point of points) sum += length(point);
    sum += JSON.stringify(points.slice(0, 500)).match(/\d+5\b/g).length;
  }
  return sum;
}

if (!isMainThread) {
  parentPort.postMessage(work());
} else if (process.argv.length > 2) {
  for (let i = 0; i < 2; ++i) new Worker(__filename).on('message', console.log);
} else {
  console.log(work());
}
