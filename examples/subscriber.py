import json

from paho.mqtt import subscribe  # installed with dastream


def show(client, userdata, message):
    act = json.loads(message.payload)
    if act["state"] == "final":
        print(act["speaker"], act["label"], act["text"], flush=True)


subscribe.callback(show, "dastream/+/act/+", qos=1, hostname="127.0.0.1", port=1883)
