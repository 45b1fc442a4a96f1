const page = JSON.parse(document.getElementById("data").textContent);
document.title = document.getElementById("title").textContent = page.title;
document.getElementById("summary").textContent = page.summary;
drawGraph(document.getElementById("graph"), page).focus();
