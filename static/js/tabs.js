// Tabs share one session. When one signs in or out, the others follow, and their forms stay good.

const channel = new BroadcastChannel("session");
const { role } = document.body.dataset;
const tokens = () => document.querySelectorAll("[name=csrf_token]");

if (role) {
  channel.postMessage({ role, token: tokens()[0]?.value });
  channel.onmessage = ({ data }) => {
    if (data.role === role) for (const field of data.token ? tokens() : []) field.value = data.token;
    else if (document.getElementById("password")) location.replace(document.querySelector("[name=next]").value);
    else location.reload();
  };
}
