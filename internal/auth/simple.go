package auth

import (
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// hadoopCookie is how Oozie's Java client names its user: it sends user.name once, with OPTIONS, and this cookie
// from then on. Ours is not signed, since anyone may claim any name in the mode that uses it.
const hadoopCookie = "hadoop.auth"

func rememberUser(w http.ResponseWriter, user string) {
	// The client reads e, the expiry in milliseconds, to decide when to introduce itself again.
	value := fmt.Sprintf("u=%[1]s&p=%[1]s&t=simple&e=%[2]d", url.QueryEscape(user), time.Now().Add(sessionLifetime).UnixMilli())
	http.SetCookie(w, &http.Cookie{Name: hadoopCookie, Value: value, Quoted: true, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
}

func rememberedUser(r *http.Request) string {
	cookie, err := r.Cookie(hadoopCookie)
	if err != nil {
		return ""
	}
	fields, _ := url.ParseQuery(cookie.Value) // A damaged field is left out.
	return fields.Get("u")
}
