// files.js WAY FROM TO [FROM TO...]: copies each FROM to its TO in that way.
const fs = require("fs");
const { pipeline } = require("stream/promises");

const ways = {
    copyFileSync: fs.copyFileSync,
    readFileSync: (from, to) => fs.writeFileSync(to, fs.readFileSync(from)),
    pipeline: (from, to) => pipeline(fs.createReadStream(from), fs.createWriteStream(to)),
};

async function main([way, ...names]) {
    for (let i = 0; i < names.length; i += 2) await ways[way](names[i], names[i + 1]);
}

main(process.argv.slice(2));
