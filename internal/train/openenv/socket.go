package openenv

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

var upgrader = websocket.Upgrader{
	// An idle socket holds only the read buffer. One pooled write buffer takes a whole reply.
	ReadBufferSize: 1 << 10, WriteBufferSize: 32 << 10, WriteBufferPool: new(sync.Pool),
	HandshakeTimeout: 10 * time.Second,
	CheckOrigin:      func(*http.Request) bool { return true }, // admit has
	Error: func(w http.ResponseWriter, _ *http.Request, status int, reason error) {
		writeDetail(w, status, reason.Error())
	},
}

const (
	controlTimeout = time.Second
	refusalLinger  = time.Minute
)

// socket serves one session a connection. The server never pings: a trainer's event loop may be
// blocked for minutes, and the idle limit removes dead peers.
func (s *server) socket(d dialect) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := upgrader.Upgrade(w, r, nil)
		if err != nil {
			return // the upgrader has answered
		}
		conn.SetReadLimit(MaxMessageBytes)
		session, err := s.join(r.URL.Query().Get("session_id"), conn)
		if err != nil {
			s.refuse(conn, d, err)
			return
		}
		// Returning frees the request, its buffers and a stack that has grown large.
		go s.converse(conn, d, session)
	})
}

func (s *server) join(id string, conn *websocket.Conn) (*session, error) {
	owns := id == ""
	if owns {
		created, err := s.sessions.create("")
		if err != nil {
			return nil, err
		}
		id = created.id
	}
	return s.sessions.attach(id, owns, func() {
		hangUp(conn, websocket.CloseGoingAway, fmt.Sprintf("the session was idle for over %s, or the server is stopping", s.options.IdleTimeout))
	})
}

// refuse stays open until the client has spoken. The stock client reads only after it has sent, and
// would see nothing but a close.
func (s *server) refuse(conn *websocket.Conn, d dialect, why error) {
	defer s.refusing.Add(-1)
	linger := s.refusing.Add(1) <= spareConnections
	if conn.WriteMessage(websocket.TextMessage, d.fail(nil, why)) == nil && linger && conn.SetReadDeadline(time.Now().Add(refusalLinger)) == nil {
		_, _, _ = conn.ReadMessage() // whatever comes, the answer has been sent
	}
	sayGoodbye(conn, websocket.CloseNormalClosure, kindOf(why).code)
}

func (s *server) converse(conn *websocket.Conn, d dialect, session *session) {
	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error {
		s.sessions.touch(session)
		return pong(data)
	})
	var err error
	for err == nil {
		err = s.exchange(conn, d, session)
		// The next message cannot have come yet. Serving others first often saves a read that finds nothing.
		runtime.Gosched()
	}
	// The session is freed first, so that a client that has seen the close finds room.
	s.sessions.detach(session)
	if errors.Is(err, errGoodbye) {
		sayGoodbye(conn, websocket.CloseNormalClosure, "")
	} else {
		drainAndClose(conn)
	}
}

// exchange answers one message.
func (s *server) exchange(conn *websocket.Conn, d dialect, session *session) error {
	kind, message, err := conn.NextReader()
	if err != nil {
		return err
	}
	buffers := borrow()
	defer buffers.release()
	if _, err := buffers.in.ReadFrom(message); err != nil {
		return err
	}
	s.sessions.touch(session)
	if kind != websocket.TextMessage {
		buffers.out = d.fail(buffers.out, invalidJSON.errorf("send JSON in text frames, not binary ones"))
	} else if buffers.out, err = d.answer(s, session, buffers.out, buffers.in.Bytes()); err != nil {
		return err
	}
	return conn.WriteMessage(websocket.TextMessage, buffers.out)
}

// The closing functions ignore errors, since a peer that is gone needs no goodbye.

func hangUp(conn *websocket.Conn, code int, reason string) {
	_ = conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(controlTimeout))
	_ = conn.Close()
}

func sayGoodbye(conn *websocket.Conn, code int, reason string) {
	_ = conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(controlTimeout))
	drainAndClose(conn)
}

// drainAndClose reads what the peer is still sending. Closing on unread bytes resets the connection,
// and the peer would lose the close frame that says why.
func drainAndClose(conn *websocket.Conn) {
	raw := conn.NetConn()
	if tcp, ok := raw.(*net.TCPConn); ok && tcp.CloseWrite() == nil && tcp.SetReadDeadline(time.Now().Add(controlTimeout)) == nil {
		_, _ = io.Copy(io.Discard, tcp)
	}
	_ = raw.Close()
}
