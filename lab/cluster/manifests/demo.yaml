# A client, and a web server behind a Service. They stay, as something to experiment with.
apiVersion: v1
kind: Namespace
metadata: {name: lab-demo}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: demo, namespace: lab-demo}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
metadata: {name: server, namespace: lab-demo}
spec:
  selector: {app: server}
  ports: [{port: 80}]
---
apiVersion: v1
kind: Pod
metadata: {name: client, namespace: lab-demo}
spec:
  nodeName: $client_node
  serviceAccountName: demo
  terminationGracePeriodSeconds: 1
  containers: [{name: shell, image: "localhost/busybox:lab", command: [sleep, infinity]}]
---
apiVersion: v1
kind: Pod
metadata: {name: server, namespace: lab-demo, labels: {app: server}}
spec:
  nodeName: $server_node
  serviceAccountName: demo
  terminationGracePeriodSeconds: 1
  containers:
  - name: web
    image: localhost/busybox:lab
    command: [sh, -c, "mkdir -p /www && hostname >/www/index.html && exec httpd -f -h /www"]
