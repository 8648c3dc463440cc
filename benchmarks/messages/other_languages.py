"""For each language: what comes before a query in a mail, what comes after it, and a frame that declines it.

A language model wrote them. The tagger was trained on these languages, and on none of these wordings.
"""

PHRASES = {
    "de": (
        "Servus miteinander,\nam Samstag haben wir den Schuppen gestrichen, und er braucht noch einen Anstrich. "
        "Meine Jüngste hat ihren ersten Zahn verloren und redet von nichts anderem. Das Dorffest fiel wieder ins Wasser.",
        "Ich bin für jede Unterstützung dankbar. Eine ruhige Restwoche wünsche ich allen.\nHerzlich, Familie Hartmann",
        "Das möchte ich nicht mehr: {}",
    ),
    "tr": (
        "Herkese selamlar,\ncumartesi günü kulübeyi boyadık ama bir kat daha gerekiyor. "
        "Küçük kızım ilk dişini düşürdü ve başka bir şeyden bahsetmiyor. Köy şenliği yine yağmura denk geldi.",
        "Her türlü yardım için minnettarım. Herkese sakin bir hafta dilerim.\nSevgiler, Yılmaz ailesi",
        "Bunu artık istemiyorum: {}",
    ),
    "ar": (
        "تحية طيبة للجميع،\nقضينا يوم السبت في طلاء الكوخ وما زال يحتاج إلى طبقة أخرى. "
        "فقدت ابنتي الصغرى سنها الأولى ولا تتحدث عن شيء آخر. أفسد المطر مهرجان القرية مرة أخرى.",
        "أنا ممتن لأي مساعدة. أتمنى للجميع أسبوعا هادئا.\nمع أطيب التحيات، عائلة حداد",
        "لم أعد أريد هذا: {}",
    ),
    "zh": (
        "各位好，\n周六我们把小屋重新刷了一遍，还得再刷一层。小女儿掉了第一颗牙，整天都在说这件事。村里的游园会又赶上了下雨。",
        "感激不尽。愿大家这周过得轻松。\n王家敬上",
        "这个我不再需要了：{}",
    ),
}
