const [WIDTH, LEFT, ROW, BAR] = [680, 100, 22, 500];

/** An SVG bar chart of each group's times, all on one scale. */
export function chart(groups) {
  const longest = Math.max(...groups.flatMap(({ results }) => results.map(({ ms }) => ms)));
  const shapes = [];
  let y = 4;
  for (const { title, results } of groups) {
    shapes.push(`<text x="12" y="${(y += ROW)}" font-weight="bold">${title}</text>`);
    for (const { name, ms } of results) {
      const length = Math.round((ms / longest) * BAR);
      shapes.push(
        `<text x="${LEFT - 8}" y="${(y += ROW)}" text-anchor="end">${name}</text>`,
        `<rect x="${LEFT}" y="${y - 12}" width="${length}" height="15" fill="${name === "agent-loop" ? "#0b6bcb" : "#a6adb5"}"/>`,
        `<text x="${LEFT + length + 6}" y="${y}">${Math.round(ms)} ms</text>`,
      );
    }
    y += ROW / 2;
  }
  const frame = `xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 4}" font-family="sans-serif" font-size="13" fill="#1c2024"`;
  return [`<svg ${frame}>`, '<rect width="100%" height="100%" fill="#fff"/>', ...shapes, "</svg>", ""].join("\n");
}
