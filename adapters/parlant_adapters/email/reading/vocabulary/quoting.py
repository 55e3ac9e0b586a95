"""What mailers write above the text that they quote or forward."""

from parlant_adapters.email.reading.vocabulary import any_of, words

WROTE = any_of(r"""
    wrote|writes|quoting|schrieb|schreibt|geschrieben|zitat von|a écrit|écrit|escribió|escribio
    escreveu|ha scritto|scrive|schreef|geschreven|citeren|skrev|skriver|skrifaði|kirjoitti
    kirjutas|napisał\w?|napisal\w?|pisze|napsal\w?|napísal\w?|napisao|zapisal\w?|írta|a scris|yazdı
    va escriure|ha escrit|rakstīja|rašė|menulis|đã viết|написал\w?|написав|писал\w?|пишет|пише
    написа|έγραψε|כתבה?|מאת|كتبت?|نوشت|sumulat|isinulat
""")
# In scripts without spaces between words, or whose words end in combining marks.
WROTE_UNSPACED = any_of("""
    写道|寫道|书写|書きました|書き込みました|のメッセージ|のメール|작성|썼습니다|쓴 글|เขียนว่า|लिखा
    লিখেছেন
""")
OPENERS = any_of("""
    On|Am|Le|El|Em|Il|Op|Den|Dne|Dňa|Dnia|W dniu|På|Pe|În|Pada|Vào|Dana|No dia|A|Στις|בתאריך|في|在
""")
CONNECTIVES = words("""
    monday|tuesday|wednesday|thursday|friday|saturday|sunday|giorno|alle|heeft|volgende|dniu|dnia
    godz|użytkownik|wiadomość|przez|uživatel|používateľ|пользователь|користувач|keltezéssel
    időpont|időpontban|ezt|tarihinde|şunu|følgende|följande|folgendes|pukul|tanggal|behalf|from
    feira|segunda|terça|quarta|quinta|sexta
    sent|message|dated|través|klockan|kello|käyttäjä|χρήστης|usuario|utilisateur|utilizatorul|данный
""")

HEADER_LABELS = {
    "from": words("""
        from|von|de|da|van|från|fra|frá|od|lähettäjä|saatja|feladó|de la|kimden|gönderen|dari|từ
        expéditeur|remitente|mittente|absender|afzender|nadawca|odesílatel|nuo|no|от|от кого|від
        від кого|отправитель|από|מאת|من|از|发件人|發件人|寄件者|寄件人|差出人|送信者|送信元
        보낸 사람|보낸사람|จาก|प्रेषक
    """),
    "date": words("""
        sent|date|sent on|gesendet|datum|envoyé|envoyé le|message du|enviado|enviado el|enviada
        enviada em|enviado em|enviadas|enviados|enviat|fecha|data|inviato|verzonden|verstuurd
        skickat|sendt|dato|lähetetty|päivämäärä|päiväys|saadetud|wysłano|wysłane|odesláno|odoslané
        dátum|elküldve|küldve|trimis|dată|gönderildi|gönderilen|gönderme tarihi|tarih|dikirim
        terkirim|tanggal|đã gửi|ngày|poslano|išsiųsta|nosūtīts|отправлено|дата|надіслано|відправлено
        изпратено|στάλθηκε|ημερομηνία|נשלח|תאריך|تاريخ الإرسال|تم الإرسال|التاريخ|发送时间|日期|时间
        寄件日期|傳送時間|已傳送|送信日時|日時|日付|보낸 날짜|보낸날짜|날짜|ส่ง|วันที่|भेजा गया
        दिनांक
    """),
    "to": words("""
        to|an|à|a|para|pour|per|per a|aan|till|til|do|komu|pro|vastaanottaja|adressaat|címzett
        către|kime|alıcı|kepada|đến|tới|destinataire|destinatario|empfänger|adresat|prima|za|kam
        кому|до|προς|אל|إلى|به|收件人|收件者|宛先|받는 사람|받는사람|ถึง|प्रति
    """),
    "subject": words("""
        subject|betreff|objet|sujet|asunto|assunto|assumpte|tema|oggetto|onderwerp|ämne|emne|efni
        aihe|teema|temat|předmět|predmet|tárgy|subiect|konu|subjek|perihal|judul|chủ đề|tiêu đề
        zadeva|тема|относно|θέμα|נושא|الموضوع|موضوع|主题|主題|主旨|件名|제목|เรื่อง|विषय
    """),
    "other": words("""
        cc|bcc|cci|cco|dw|kopie|kopia|kopi|kopio|copie|copie à|copia|másolat|bilgi|копия|копія|抄送
        副本|참조|reply-to|reply to|antwort an|répondre à|responder a|importance|wichtigkeit
        priority|attachments|organization|message-id|sent by|sender|newsgroups|mime-version
    """),
}

ORIGINAL_MESSAGE = any_of(r"""
    original (?:message|e-?mail|mail)(?: follows)?|reply message|replied message|previous message
    ursprüngliche nachricht|(?:original|antwort)[- ]?nachricht
    (?:message|mail|e-mail) (?:d['’]origine|original)|mensaje original|mensagem original
    missatge original|messaggio originale|mesaj original|(?:oorspronkelijk|origineel) bericht
    ursprungligt meddelande|originalmeddelande|oprindelig meddelelse
    (?:opprinnelig|original) melding|alkuperäinen viesti|algne sõnum
    (?:oryginalna wiadomość|wiadomość oryginalna)|původní (?:zpráva|e-?mail)|pôvodná správa
    eredeti (?:üzenet|levél)|(?:orijinal|özgün) (?:mesaj|ileti|i̇leti)|pesan asli|tin nhắn gốc
    thư gốc|izvorna poruka|исходное сообщение|оригінальне повідомлення|вихідне повідомлення
    оригинално (?:писмо|съобщение)|αρχικό μήνυμα|הודעה מקורית|الرسالة الأصلية|原始邮件|原始郵件
    邮件原件|回复的原邮件|元のメッセージ|オリジナルメッセージ|원본 (?:메시지|메일)|ข้อความต้นฉบับ
    मूल संदेश
""")
REPLY_ABOVE = any_of(r"""
    (?:please )?(?:(?:type|write|enter|add) (?:your )?)?(?:reply|response|respond
        |write) above this line(?: to (?:\w+ ){1,5}\w+)?
    original message processed by .{1,20}
    (?:please )?do not (?:write|reply|edit|type) below this line
    (?:bitte )?(?:\w+ ){1,6}(?:über|oberhalb) dieser (?:zeile|linie)(?: \w+)?
    (?:\w+ ){1,5}au-dessus de cette ligne|(?:por favor,? )?(?:\w+ ){1,5}encima de esta línea
    (?:\w+ ){1,5}acima desta linha|(?:\w+ ){1,5}sopra questa (?:riga|linea)
    (?:\w+ ){1,5}boven deze (?:regel|lijn)|(?:\w+ ){1,5}выше этой (?:строки|линии)
""")
FORWARDED_MESSAGE = any_of(r"""
    (?:begin |start of )?forwarded (?:message|e-?mail|mail)(?: from .*)?|forwarded by .*
    (?:anfang der )?weitergeleiteten? (?:nachricht|e-mail)|début du message (?:réexpédié|transféré)
    (?:message|e-mail|mail) (?:transféré|transmis)|(?:inicio del )?mensaje reenviado
    (?:início da )?mensagem (?:re)?encaminhada|(?:inizio )?messaggio inoltrato|missatge reenviat
    (?:begin )?doorgestuurd bericht|vidarebefordrat (?:meddelande|brev|mejl)
    (?:start på )?videresendt (?:meddelelse|besked|melding)|(?:edelleenlähetetty|välitetty) viesti
    (?:przekazana wiadomość|wiadomość przekazana(?: dalej)?|początek przekazywanej wiadomości)
    přeposlaná zpráva|preposlaná správa|továbbított (?:üzenet|levél)|mesaj redirecționat
    (?:i̇letilen|iletilen|yönlendirilen) (?:ileti|mesaj)|pesan (?:terusan|yang diteruskan)
    (?:tin nhắn|thư) (?:đã |được )?chuyển tiếp
    (?:пересылаемое|пересланное|перенаправленное) сообщение|начало переадресованного сообщения
    переслане повідомлення|προωθημένο μήνυμα|הודעה שהועברה|رسالة (?:معاد توجيهها|محولة)
    转发的?(?:邮件|消息)|轉寄的?郵件|転送(?:された)?メッセージ|전달된 (?:메시지|메일)
""")
FORWARD_PREFIXES = any_of("""
    fwd?|wg|tr|rv|enc|i|doorst|vb|vl|videresend|pd|ilt|i̇lt|továbbítás|trs|пересл|πρθ|הועבר|转发
    轉寄|転送|전달
""")
REPLY_PREFIXES = any_of("""
    re|aw|antw|antwort|r|rif|res|ref|sv|vs|odp|vá|ynt|bls|отв|ответ|απ|σχετ|השב|رد|回复|回覆|答复
    返信|회신|답장
""")
# The sender may be saying that the answers are typed into the quoted mail. One word is enough,
# since a quotation left in costs little.
ANSWERS_INSIDE = any_of(r"""
    (?<!your )(?<!the )\b(?:answers|replies|responses|comments)\b|\b(?:my|see) notes|\banswered\b
    \b(?:below|in-?line)\b|\bin (?:red|blue|green|bold|caps|capitals)\b|\bfilled (?:\w+ )?(?:in|out)
    \b(?:next to|beside|under|underneath|beneath|after) (?:\w+ ){1,3}(?:questions?|points?)\b
    (?<!ihre )\b(?:antworten|kommentare|anmerkungen)\b|\bunten\b|\bim text|\bin rot\b|ausgefüllt
    \b(?:hinter|unter|neben|zwischen) \w+ fragen?\b
    (?<!vos )réponses|ci-dessous|dans le texte|\ben (?:rouge|bleu|rojo)\b
    respuestas|respostas|\babajo|abaixo|em vermelho|risposte|\b(?:qui|vedi) sotto|in rosso
    antwoorden|hieronder|in het rood|\bnedan|nedenfor|poniżej|\bниже|по тексту|インライン|见下
""")
