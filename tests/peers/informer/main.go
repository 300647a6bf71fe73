// Informer caches the pods and nodes of the API server at a URL, as a scheduler does, until its input ends.
// It prints "SYNCED COUNT" once, and with -events a line for each change of a pod.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func report(verb string, object any) {
	if last, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = last.Obj
	}
	pod := object.(*corev1.Pod)
	fmt.Println(verb, pod.UID, pod.ResourceVersion)
}

// kube-scheduler drops these too.
func dropManagedFields(object any) (any, error) {
	object.(metav1.Object).SetManagedFields(nil)
	return object, nil
}

func main() {
	events := flag.Bool("events", false, "print each change of a pod")
	flag.Parse()
	scheme := runtime.NewScheme()
	must(corev1.AddToScheme(scheme))
	client, err := rest.RESTClientFor(&rest.Config{
		Host:    flag.Arg(0),
		APIPath: "/api",
		QPS:     -1,
		ContentConfig: rest.ContentConfig{
			GroupVersion:         &corev1.SchemeGroupVersion,
			NegotiatedSerializer: serializer.NewCodecFactory(scheme).WithoutConversion(),
		},
	})
	must(err)

	stop := make(chan struct{})
	count := 0
	for resource, sample := range map[string]runtime.Object{"pods": &corev1.Pod{}, "nodes": &corev1.Node{}} {
		source := cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything())
		informer := cache.NewSharedIndexInformer(source, sample, 0, cache.Indexers{})
		must(informer.SetTransform(dropManagedFields))
		if *events && resource == "pods" {
			_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
				AddFunc:    func(object any) { report("SET", object) },
				UpdateFunc: func(_, object any) { report("SET", object) },
				DeleteFunc: func(object any) { report("DELETE", object) },
			})
			must(err)
		}
		go informer.Run(stop)
		cache.WaitForCacheSync(stop, informer.HasSynced)
		count += len(informer.GetStore().ListKeys())
	}
	fmt.Println("SYNCED", count)
	_, err = io.Copy(io.Discard, os.Stdin)
	must(err)
}
