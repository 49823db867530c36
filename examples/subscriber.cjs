const mqtt = require("mqtt"); // npm install mqtt

const client = mqtt.connect("mqtt://127.0.0.1:1883");
client.subscribe("dastream/+/act/+", { qos: 1 });
client.on("message", (topic, payload) => {
  const act = JSON.parse(payload);
  if (act.state === "final") console.log(act.speaker, act.label, act.text);
});
