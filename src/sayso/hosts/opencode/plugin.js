// Written by `sayso init opencode`, which also replaces it. `sayso init --remove opencode` deletes it.
// It hands each event to sayso's hook line. Whatever a hook here throws stops the agent's call, so only a refusal may.
import { spawnSync } from "node:child_process"
import { randomUUID } from "node:crypto"

const COMMANDS = {}
// `opencode run` exits as the turn ends, so it takes no new prompt, and it shows no toasts.
const HEADLESS = process.argv.includes("run")

export const Sayso = async ({ client, directory }) => {
  const roots = new Map() // for each session, the main agent's
  const calls = new Map() // those under way; some providers repeat their ids, so each gets one of its own
  const turns = new Map() // for each main agent, the messages of its turn

  const quietly =
    (hook) =>
    (...given) =>
      hook(...given).catch(() => undefined)

  // Synchronous, since the host does not wait for an event's handler.
  const send = (name, session, fields) => {
    const root = roots.get(session) ?? session
    const payload = {
      hook_event_name: name,
      session_id: root,
      agent_id: root === session ? "" : session,
      cwd: directory,
    }
    const [program, ...rest] = COMMANDS[name] ?? COMMANDS.other
    const input = JSON.stringify({ ...payload, ...fields })
    const reply = JSON.parse(
      spawnSync(program, rest, { input, timeout: 60000, maxBuffer: 1 << 26 }).stdout.toString() || "{}",
    )
    if (reply.systemMessage && HEADLESS) console.error(reply.systemMessage)
    else if (reply.systemMessage)
      client.tui.showToast({ body: { message: reply.systemMessage, variant: "info", duration: 10000 } }).catch(() => {})
    return { ...reply, ...reply.hookSpecificOutput }
  }

  const rootOf = async (id) => {
    if (!roots.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID
      roots.set(id, parent ? await rootOf(parent) : id)
    }
    return roots.get(id)
  }

  const callOf = ({ sessionID, callID }) => {
    const key = `${sessionID} ${callID}`
    if (!calls.has(key)) calls.set(key, { key, id: `${callID}.${randomUUID().slice(0, 8)}` })
    return calls.get(key)
  }

  const report = (call, session, tool, state) => {
    call.reported = true
    return send("PostToolUse", session, { tool_name: tool, tool_use_id: call.id, state })
  }

  const before = quietly(async (input, output) => {
    await rootOf(input.sessionID)
    const call = callOf(input)
    const reply = send("PreToolUse", input.sessionID, {
      tool_name: input.tool,
      tool_use_id: call.id,
      state: { input: output.args },
    })
    call.reported = reply.permissionDecision === "deny"
    return call.reported && (reply.permissionDecisionReason || "Refused by sayso.")
  })

  // A call that fails, and a command that the user typed, end only here. A fork copies parts that never ran.
  const toolChanged = (part) => {
    if (part.state.status === "running") return void callOf(part)
    const call = calls.get(`${part.sessionID} ${part.callID}`)
    if (!call || part.state.status === "pending") return
    calls.delete(call.key)
    if (!call.reported) report(call, part.sessionID, part.tool, { ...part.state, attachments: undefined })
  }

  const messageOf = (session, id) => {
    const turn = turns.get(session)
    return turn && (turn[id] ??= { texts: {} })
  }

  const idle = (id) => {
    const messages = Object.values(turns.get(id) ?? {}).filter((each) => each.info)
    if (!messages.length) return
    turns.set(id, {})
    const said = messages.map(({ info, texts }) => ({
      info,
      parts: Object.values(texts).map((text) => ({ type: "text", text })),
    }))
    const reply = send("Stop", id, { messages: said, headless: HEADLESS })
    if (reply.decision === "block")
      return client.session.promptAsync({
        path: { id },
        body: { ...again(messages.at(-1).info), parts: [{ type: "text", text: reply.reason }] },
      })
  }

  // Without these, a prompt goes to the default agent, which may have more leave than the one that the user chose.
  const again = ({ agent, providerID, modelID, variant }) => ({ agent, variant, model: { providerID, modelID } })

  return {
    "chat.message": quietly(async ({ sessionID: id }, { message, parts }) => {
      if ((await rootOf(id)) !== id) return
      const replies = []
      if (!turns.has(id)) {
        turns.set(id, {})
        const past = (await client.session.messages({ path: { id }, query: { limit: 2 } })).data ?? []
        replies.push(
          send("SessionStart", id, { source: past.some((each) => each.info.id !== message.id) ? "resume" : "startup" }),
        )
      }
      const texts = parts.filter((part) => part.type === "text")
      replies.push(send("UserPromptSubmit", id, { messages: [{ info: { role: "user" }, parts: texts }] }))
      const text = replies
        .map((reply) => reply.additionalContext)
        .filter(Boolean)
        .join("\n\n")
      if (text)
        parts.push({
          id: `${parts.at(-1).id}s`,
          sessionID: id,
          messageID: message.id,
          type: "text",
          text,
          synthetic: true,
        })
    }),
    "tool.execute.before": async (input, output) => {
      const refusal = await before(input, output)
      if (refusal) throw new Error(refusal)
    },
    "tool.execute.after": quietly(async (input, output) => {
      const state = {
        status: "completed",
        input: input.args,
        output: output.output ?? output.content,
        metadata: output.metadata,
      }
      const reply = report(callOf(input), input.sessionID, input.tool, state)
      const shown = reply.updatedToolOutput ?? output.output
      if (typeof shown === "string")
        output.output = reply.additionalContext ? `${shown}\n\n${reply.additionalContext}` : shown
    }),
    "experimental.text.complete": quietly(async ({ sessionID, messageID, partID }, { text }) => {
      const message = messageOf(sessionID, messageID)
      if (message) message.texts[partID] = text
    }),
    event: quietly(
      async ({
        event: {
          type,
          properties: { sessionID, info, part },
        },
      }) => {
        if (type === "message.part.updated" && part.type === "tool") toolChanged(part)
        if (type === "message.updated" && info.role === "assistant" && turns.has(info.sessionID))
          messageOf(info.sessionID, info.id).info = info
        if (type === "session.compacted" && turns.has(sessionID)) send("Compacted", sessionID, {})
        if (type === "session.idle") await idle(sessionID)
      },
    ),
  }
}
