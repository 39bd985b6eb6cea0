package main

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// bulkySecrets has kite watch one small Secret among large ones, and then the names of all.
func (b *bench) bulkySecrets(ctx context.Context) error {
	size := b.size(300)
	return b.withSites(ctx, 1, func(c *cluster) error {
		err := inParallel(ctx, 0, size+1, func(ctx context.Context, i int) error {
			name, value := fmt.Sprintf("bulky-%06d", i), strings.Repeat("x", 500_000)
			if i == size {
				name, value = "token", "small"
			}
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: map[string]string{"key": value}}
			_, err := c.CoreV1().Secrets(namespace).Create(ctx, secret, metav1.CreateOptions{})
			return err
		})
		if err != nil {
			return err
		}
		for name, line := range map[string]string{"one": "5", "names": fmt.Sprint(size+1, " token")} {
			err := b.compare(name, kiteAlone, func(side) (sample, error) {
				return b.measure(ctx, c, kite, "secret-"+name, func(ctx context.Context, p *process) (sample, error) {
					if err := p.prints(ctx, 1, func(int) string { return line }); err != nil {
						return nil, err
					}
					return p.finished(size), c.settle(ctx)
				})
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
