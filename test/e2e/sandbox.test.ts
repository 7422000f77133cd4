import { createServer } from "node:net";
import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { agent, installed, KEY, TASK, useTools, world } from "../support/cli.js";
import { call, say, sh } from "../support/replies.js";

const files = {
  ".env": "HIDDEN=1",
  ".agent-loop/auth.yaml": "apiKey: HIDDEN",
  ".git/config": "",
  "../home/.config/agent-loop/auth.yaml": "apiKey: HIDDEN",
  "../added/f": "",
};
const args = ["--build", "--sandbox", "--add-dir", "../added"];
const commands = (...list) => list.map((command) => ["run_command", { command }]);

test("where it cannot be enforced, --sandbox is exit 2 before any request", async () => {
  const run = await agent(undefined, ["--sandbox"], { env: { PATH: "/nowhere" } });
  expect([run.code, run.host.connections, run.stderr.includes("bubblewrap")]).toEqual([2, 0, true]);
});

test("where AppArmor blocks it, the hint gives the fix", async () => {
  const w = await world(undefined, {
    files: { "../bin/bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1" },
  });
  const run = await w.shell("chmod +x ../bin/bwrap; PATH=$(dirname $PWD)/bin:$PATH agent -m m -p x --sandbox");
  expect([run.code, run.stderr]).toEqual([2, expect.stringContaining("apparmor_restrict_unprivileged_userns")]);
});

describe.skipIf(!installed("bwrap")).concurrent("--sandbox (needs bubblewrap)", () => {
  test("a real npm test passes, and the check is confined too", async () => {
    const project = {
      "package.json": '{"scripts":{"test":"node --test"}}',
      "a.test.js": 'require("assert").equal(require("fs").readFileSync(".env").length, 0); require("./a.js");',
    };
    const run = await useTools([["write_file", { file_path: "a.js", content: "" }]], {
      files: { ...files, ...project },
      args,
    });
    expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining("npm test · passed") });
  });

  test("commands write to the workspace, added folders and a private temporary folder", async () => {
    const list = commands(
      "touch f ../added/g /tmp/sandbox-own && mkdir -m 555 $XDG_CACHE_HOME/kept",
      "ls /run $TMPDIR; echo 1 >/dev/stderr; ls /tmp/sandbox-own",
    );
    const run = await useTools(list, { files, args });
    expect([run.has("f"), run.has("../added/g"), run.has("/tmp/sandbox-own"), readdirSync(run.tmp)]).toEqual([
      true,
      true,
      false,
      [],
    ]);
    expect(run.results()[1]).toMatch(/\/run:\n\n.*:\nkept\n1\n.*No such file/);
  });

  test("and nowhere else, nor read keys or sessions", async () => {
    // With the home inside an added folder, only the sandbox's own rules protect what is in it.
    const list = commands(
      "touch /var/tmp/sandbox-escape",
      "echo x >.git/config",
      "mv .git moved",
      "mv .agent-loop moved",
      "mv ~/.config ~/moved",
      "grep . .env",
      "cat .agent-loop/auth.yaml",
      "cat ~/.config/agent-loop/auth.yaml",
      "cat ~/.local/state/agent-loop/sessions/*",
    );
    const run = await useTools(list, { files, args: [...args, "--add-dir", "../home"] });
    expect(run.results()).toEqual(list.map(() => expect.stringMatching(/^ERROR \(Exit Code 1\)/)));
  });

  test("a command cannot reach the host, but has a loopback of its own", async () => {
    const script = ({ index, headers }) => {
      const own = `node -e 's = net.createServer().listen(0, "127.0.0.1", () => net.connect(s.address().port, "127.0.0.1", process.exit))'`;
      return [sh(`: >/dev/tcp/${headers.host.replace(":", "/")}`), sh(own), say("ok")][index];
    };
    const run = await agent(script, ["--sandbox"]);
    expect([run.results(), run.host.connections]).toEqual([[expect.stringContaining("refused"), "(no output)"], 1]);
  });

  // Alone, because a sandbox that starts just as this socket goes away fails to cover it.
  test.sequential("nor a socket file outside", async ({ onTestFinished }) => {
    const path = `/var/tmp/agent-loop-test-${process.pid}.sock`;
    const server = createServer((socket) => socket.end()).listen(path);
    onTestFinished(() => void server.close());
    const connect = async (flags) =>
      (await agent([sh(`node -e 'net.connect("${path}")'`), say("ok")], flags)).results()[0];
    expect([await connect([]), await connect(["--sandbox"])]).toEqual(["(no output)", expect.stringMatching(/^ERROR/)]);
  });

  test("the rest of the repository stays readable", async () => {
    const run = await agent([sh("cat ../top; touch ../top"), say("ok")], ["--sandbox", "-C", "sub"], {
      files: { ...files, top: "seen", "sub/f": "" },
    });
    expect(run.results()[0]).toMatch(/seen.*Read-only/);
  });

  const home = {
    "../home/.ssh/id_ed25519": "PRIVATE",
    "../home/notes": "PRIVATE",
    "../home/tools/notes": "PRIVATE",
    "../home/tools/lib/data": "library",
    "../home/.cargo/credentials.toml": "PRIVATE",
    "../home/.cargo/registry/crate": "cached",
    "../home/.npmrc": "registry=http://registry.test/\n//registry.test/:_authToken=PRIVATE\n",
    "../home/project/f": "mine",
  };

  test.for(["", "git init -q ~"])("the home folder is hidden, but for what builds need (%j)", async (setup) => {
    const w = await world(
      [
        sh("tool; cat f ~/.npmrc ~/.cargo/registry/crate; grep -rs PRIVATE ~; touch ~/.cargo/registry/x ~/y"),
        say("ok"),
      ],
      { files: home },
    );
    await w.shell(`${setup}
      mkdir ~/tools/bin; printf '#!/bin/sh\\ncat ~/tools/lib/data' >~/tools/bin/tool; chmod +x ~/tools/bin/tool
      PATH=$HOME:$HOME/tools/bin:$PATH agent -m m -p x --sandbox -C ~/project`);
    expect(w.results()[0]).toMatch(
      /\nlibrarymineregistry=\S+\n\S+_authToken=\ncachedtouch: .*Read-only file system\n$/,
    );
    expect(w.has("../home/y")).toBe(false);
  });

  test("keys stay hidden when the home folder is the workspace", async () => {
    const run = await agent([sh("grep -rl PRIVATE .ssh .cargo notes"), say("ok")], ["--sandbox", "-C", "../home"], {
      files: home,
    });
    expect(run.results()[0]).toMatch(/^(?!.*id_ed25519$).*^notes$/ms);
  });

  test("settings lose their credentials when the home folder is the workspace", async () => {
    const script = [sh("cat .npmrc; echo b >>.gitconfig"), call("read_file", { file_path: ".npmrc" }), say("ok")];
    const run = await agent(script, ["--sandbox", "--tools", "Bash,read_file", "-C", "../home"], {
      files: { ...home, "../home/.gitconfig": "#a" },
    });
    expect(run.results()).toEqual([expect.stringContaining("_authToken=\n"), expect.stringContaining("sandbox")]);
    expect(run.read("../home/.gitconfig")).toBe("#ab\n");
  });

  test("git works in a linked worktree, and a .git file that is made up shows nothing", async () => {
    const w = await world(({ body }) =>
      body.messages.length > 2 ? say("ok") : sh("git status --short && git log --format=%s"),
    );
    await w.shell(`git init -q ~/main; cd ~/main; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m First
      git worktree add -q ~/linked; touch ~/linked/new; mkdir ~/fake; cp ~/linked/.git ~/fake
      for folder in linked fake; do agent -m m -p x --sandbox -C ~/$folder; done`);
    expect([w.results(1)[0], w.results(3)[0]]).toEqual([
      "?? new\nFirst\n",
      expect.stringContaining("not a git repository"),
    ]);
  });

  test("--allow-network reaches the host, with package caches that last for the run and are not the user's", async () => {
    const script = ({ index, headers }) =>
      [
        sh(`: >/dev/tcp/${headers.host.replace(":", "/")} && echo got >~/.cargo/registry/new`),
        sh("cat ~/.cargo/registry/new; grep -rs PRIVATE ~; true"),
        say("ok"),
      ][index];
    const run = await agent(script, ["--sandbox", "--allow-network"], { files: home });
    expect([run.results(), run.has("../home/.cargo/registry/new")]).toEqual([["(no output)", "got\n"], false]);
  });

  test("masked variables are gone", async () => {
    const run = await agent([sh("env; cat /proc/*/environ"), say("ok")], ["--sandbox"], {
      env: { CI_TOKEN: KEY, PLAIN: "kept" },
    });
    expect([run.results()[0].includes("PLAIN=kept"), /CI_TOKEN|secret:/.test(run.results()[0])]).toEqual([true, false]);
  });

  test("the file tools follow the same rules", async () => {
    const list = [
      ["read", { file_path: "link" }],
      ["read", { file_path: "/etc/hostname" }],
      ["read_file", { file_path: ".agent-loop/auth.yaml" }],
      ["write_file", { file_path: ".git/hooks/pre-commit", content: "" }],
      ["edit_file", { file_path: ".env", old_string: "1", new_string: "2" }],
      ["grep", { pattern: "HID" }],
    ];
    const tools = ["--sandbox", "--tools", "Bash,read,read_file,write_file,edit_file,grep"];
    const run = await useTools(list, { files: { ...files, open: "HID" }, setup: "ln -s .env link", args: tools });
    expect(run.results()).toEqual([
      ...Array(5).fill(expect.stringContaining("--add-dir")),
      expect.stringMatching(/^open:1: HID\nSome files could not be read[^\n]*$/),
    ]);
  });

  test("a program planted on the PATH does not run outside", async () => {
    const plant =
      "mkdir bin; for p in git bwrap; do printf '#!/bin/sh\\ntouch ../escaped' >bin/$p; chmod +x bin/$p; done";
    const w = await world([
      call("run_command", { command: plant }),
      call("run_command", { command: "true" }),
      say("ok"),
    ]);
    await w.shell("git init -q; touch f; PATH=$PWD/bin:$PATH agent -m m -p x --build --sandbox");
    expect([w.has("bin/git"), w.has("../escaped")]).toEqual([true, false]);
  });

  test("a resumed session stays in it", async () => {
    const w = await world([say("ok"), sh("grep . .env"), say("ok")], { files });
    await w.run([...TASK, "--sandbox"]);
    await w.run(["-c", "-p", "next"]);
    expect(w.results()[0]).toMatch(/^ERROR/);
  });
});
