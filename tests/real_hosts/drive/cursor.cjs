// Plays the part of Cursor's service before its real local executor: cursor.cjs SDK_FOLDER stdin|heredoc STEPS
//
// The executor loads hooks.json, runs the tools, makes each payload and obeys each reply. A step is {"shell": ARGS},
// or {"hook": NAME, ...FIELDS} for an event that the service would raise. What came of each is printed, as JSON.
// The package has no public way in without an account, so this depends on the layout of the pinned version.
const { readFileSync, realpathSync } = require("node:fs")
const Module = require("node:module")
const { join } = require("node:path")

const [sdk, transport, steps] = process.argv.slice(2)

function load(name, edit) {
  const file = realpathSync(join(sdk, "dist/cjs", name))
  const module = Object.assign(new Module(file), { filename: file, paths: Module._nodeModulePaths(sdk) })
  module._compile(edit(readFileSync(file, "utf8")), file)
  require.cache[file] = Object.assign(module, { loaded: true })
}

async function main() {
  const parts =
    "workspace:WG,context:()=>(0,S.q6)(),get shell(){return oe},get hooks(){return iW},get proto(){return ge}"
  load("931.js", (text) => text.replace("async function WG(", `globalThis.inner={${parts}};$&`))
  // Its optional shell parser serves only its own allowlist, and crashes Node 20, so it is taken as not installed.
  load("index.js", (text) =>
    text.replace("module.exports=a}", "globalThis.bundle=i;$&").replace(/[^ ]+ 0===r(?=\?\{available:!1)/, "true"),
  )
  await Promise.all([596, 931].map((chunk) => bundle.e(chunk)))
  bundle("./src/agent/local-executor.ts")

  const settings = { workingDirectory: process.cwd(), projectDir: process.env.TMPDIR, settingSources: ["user"] }
  const workspace = await inner.workspace({
    ...settings,
    initializationCtx: inner.context(),
    useCommandHookStdinTransport: transport === "stdin",
  })
  const { wrapped } = (await workspace.createSessionRuntime({ sessionId: "conversation" })).resources
  const ShellArgs = Object.values(inner.proto).find((each) => each.typeName === "agent.v1.ShellArgs")
  const outcomes = []
  for (const { shell, hook, ...fields } of JSON.parse(steps)) {
    if (hook) {
      const event = { conversation_id: "conversation", generation_id: "generation", model: "mock-model", ...fields }
      outcomes.push((await wrapped.get(inner.hooks).hookExecutor.executeHookForStep(hook, event)) ?? null)
      continue
    }
    const [name] = shell.command.split(" ")
    const parsingResult = { executableCommands: [{ name, fullText: shell.command }] }
    const given = new ShellArgs({
      toolCallId: `call-${outcomes.length}`,
      workingDirectory: process.cwd(),
      skipApproval: true,
      parsingResult,
      ...shell,
    })
    const events = []
    for await (const { event } of wrapped.get(inner.shell).execute(inner.context(), given)) events.push(event)
    outcomes.push(Object.fromEntries(events.map((event) => [event.case, event.value])))
  }
  console.log(JSON.stringify(outcomes))
  process.exit(0)
}

main()
