// The least a Node program can do for a batch: a request for each line on stdin, 64 at a time, with no checks.
const { readFileSync } = require("node:fs");
const http = require("node:http");

const items = readFileSync(0, "utf8").trimEnd().split("\n");
const agent = new http.Agent({ keepAlive: true });
const answers = [];

const ask = (item) =>
  new Promise((resolve) => {
    const body = JSON.stringify({
      model: "m",
      stream: true,
      messages: [{ role: "user", content: `Label this: ${item}` }],
    });
    http
      .request(`${process.argv[2]}/chat/completions`, { method: "POST", agent }, (response) => {
        let text = "";
        response.setEncoding("utf8").on("data", (part) => (text += part));
        response.on("end", () => {
          const events = text.split("\n\n").filter((event) => event.startsWith("data: {"));
          resolve(events.map((event) => JSON.parse(event.slice(6)).choices[0]?.delta.content ?? "").join(""));
        });
      })
      .end(body);
  });

let next = 0;
async function work() {
  for (let index; (index = next++) < items.length;)
    answers[index] = JSON.stringify({ index, answer: await ask(items[index]) });
}
Promise.all(Array.from({ length: 64 }, work)).then(() => process.stdout.write(`${answers.join("\n")}\n`));
