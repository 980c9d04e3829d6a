// Makes Jest, Vitest and Mocha report each test to a file, whatever script or launcher starts them.
"use strict";
const fs = require("fs");
const path = require("path");

const RUNNERS = [
  [/[\\/](?:jest|jest-cli)[\\/]bin[\\/]jest\.js$|[\\/]react-scripts[\\/]scripts[\\/]test\.js$/,
    (file) => ["--json", `--outputFile=${file}.json`, "--bail=0"]],
  [/[\\/]vitest[\\/]vitest\.mjs$/,
    (file) => ["--reporter=default", "--reporter=json", `--outputFile.json=${file}.json`]],
  [/[\\/]mocha[\\/]bin[\\/]_?mocha(?:\.js)?$/,
    (file) => ["--reporter=xunit", `--reporter-options=output=${file}.xml`, "--no-bail"]],
];

// A test may start a runner of its own, whose results are not the project's.
if (!process.env.SAYSO_PROOF_NODE && process.argv[1] && fs.existsSync(process.argv[1])) {
  const program = fs.realpathSync(process.argv[1]);
  const runner = RUNNERS.find(([pattern]) => pattern.test(program));
  if (runner) {
    const [reports] = fs.readFileSync(path.join(__dirname, "places"), "utf8").split("\0");
    const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
    process.argv.splice(end, 0, ...runner[1](path.join(reports, `node-${process.pid}`)));
    process.env.SAYSO_PROOF_NODE = "1";
  }
}
