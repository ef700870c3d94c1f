// Runs inside opencode. It keeps the file tools in the workspace, logs what opencode's own output
// leaves out, and holds each request to the model until ladder has read the log up to it.
import { appendFileSync, existsSync, lstatSync, realpathSync } from "node:fs"
import path from "node:path"
import { fileURLToPath } from "node:url"

const LOGGED = /^(session\.(created|error|status)|message\.(part\.)?updated)$/
const PATCHED = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):([^\n]*)/gm
const within = (file, folders) => folders.some((each) => (file + "/").startsWith(each + "/"))

/** Throws for a broken link, through which a write would make a file anywhere. */
function real(file) {
  if (lstatSync(file, { throwIfNoEntry: false })) return realpathSync(file)
  return path.join(real(path.dirname(file)), path.basename(file))
}

function guard(trial, directory) {
  function allows(name, writes) {
    // The system follows a link before `..`, and opencode sometimes does not.
    const spelt = path.isAbsolute(name) ? name : `${directory}/${name}`
    try {
      return [real(spelt), real(path.resolve(spelt))].every((file) =>
        writes
          ? within(file, trial.writable) && !within(file, trial.guarded)
          : within(file, [...trial.writable, trial.outputs]),
      )
    } catch {
      return false
    }
  }
  function check(name, writes = false) {
    if (!allows(name, writes)) throw new Error(`${trial.refusal}${name}`)
  }
  function checkCall(tool, args) {
    if (tool === "write" || tool === "edit") check(String(args.filePath), true)
    if (tool === "grep" || tool === "glob") check(String(args.path ?? "."))
    if (tool === "apply_patch")
      for (const [, name] of String(args.patchText).matchAll(PATCHED)) check(name.trim(), true)
    if (tool !== "read") return
    check(String(args.filePath))
    // With a file, opencode sends the instructions in each folder above it.
    let folder = path.resolve(directory, String(args.filePath))
    while (within((folder = path.dirname(folder)), [directory]))
      for (const name of trial.instructions) check(path.join(folder, name))
  }
  return { allows, check, checkCall }
}

/** opencode names neither the model that answered nor a retried request's status. */
function watchRequests(log) {
  const send = globalThis.fetch
  globalThis.fetch = Object.assign(async (request, options) => {
    const session = new Headers(options?.headers ?? request.headers).get("x-opencode-session-id")
    const response = await send(request, options)
    if (!session || !response.body) return response
    const { status, headers } = response
    if (!response.ok) {
      const body = await response.clone().text()
      log("refused", { session, status, headers: Object.fromEntries(headers), body })
      return response
    }
    const decoder = new TextDecoder()
    let text = ""
    let model
    const watcher = new TransformStream({
      transform(chunk, stream) {
        text += decoder.decode(chunk, { stream: true })
        if (!model && (model = text.match(/"model(?:Version)?":\s*"([^"]+)"/)?.[1]))
          log("served", { session, model })
        stream.enqueue(chunk)
      },
      flush() {
        const counts = [...text.matchAll(/"(\w*token\w*)":\s*(\d+)/gi)]
        log("counted", { session, counts: Object.fromEntries(counts.map((m) => [m[1], +m[2]])) })
      },
    })
    return new Response(response.body.pipeThrough(watcher), { status, headers })
  }, send)
}

export const Ladder = async ({ client, directory }, trial) => {
  const log = (type, properties) =>
    appendFileSync(trial.log, JSON.stringify({ type, properties }) + "\n")
  const { allows, check, checkCall } = guard(trial, directory)
  const running = new Map()
  let queue = Promise.resolve()
  watchRequests(log)
  return {
    // Until this has run no provider is on, so without the guard no model is asked.
    async config(config) {
      config.enabled_providers = [trial.provider]
      log("guarded", {})
    },
    async event({ event: { type, properties } }) {
      if (LOGGED.test(type)) log(type, properties)
      const { callID, state } = properties?.part ?? {}
      if (["completed", "error"].includes(state?.status)) running.get(callID)?.shift()?.()
    },
    // Calls run one at a time, or a command could swap a path for a link after it was checked.
    async "tool.execute.before"({ tool, callID }, { args }) {
      if (tool === "task") return
      const earlier = queue
      queue = new Promise((done) => running.set(callID, [...(running.get(callID) ?? []), done]))
      await earlier
      checkCall(tool, args)
    },
    // A subagent's prompt, or a skill, attaches the files that it names as `@path`.
    async "chat.message"(_, { parts }) {
      for (const { url } of parts) if (url?.startsWith("file:")) check(fileURLToPath(url))
    },
    async "experimental.chat.system.transform"({ sessionID, model }, { system }) {
      const escaped = trial.instructions.find((name) => !allows(name))
      const servers = (await client.mcp.status()).data
      const leave = `${trial.log}.${crypto.randomUUID()}`
      const shown = system.join("\n")
      log("request", { session: sessionID, model: model.api.id, shown, servers, escaped, leave })
      while (!existsSync(leave)) await new Promise((done) => setTimeout(done, 10))
    },
  }
}
